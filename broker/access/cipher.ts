import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";

const ALGORITHM = "aes-256-gcm";
const IV_BYTES = 12;
const TAG_BYTES = 16;

function derive(secretKey: string, purpose: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync("sha256", secretKey, "glassmq", purpose, bytes));
}

/** Tells keys apart in the database and in messages, and says nothing about the key itself. */
export function keyIdOf(secretKey: string): string {
  return derive(secretKey, "key id", 4).toString("hex");
}

/** Each `purpose` has a key of its own. The result is base64. */
export function encrypt(secretKey: string, purpose: string, text: string): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(ALGORITHM, derive(secretKey, purpose, 32), iv);
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), body]).toString("base64");
}

/** Gives undefined if the data has been changed. */
export function decrypt(secretKey: string, purpose: string, data: string): string | undefined {
  const bytes = Buffer.from(data, "base64");
  try {
    const key = derive(secretKey, purpose, 32);
    const decipher = createDecipheriv(ALGORITHM, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
