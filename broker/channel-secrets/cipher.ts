import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import type { Encrypted } from "../../db/schema/alerts.ts";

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

export function encrypt(secretKey: string, text: string): Encrypted {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(ALGORITHM, derive(secretKey, "alert channels", 32), iv);
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return { keyId: keyIdOf(secretKey), data: Buffer.concat([iv, cipher.getAuthTag(), body]).toString("base64") };
}

/** Gives undefined if the data has been changed. */
export function decrypt(secretKey: string, { data }: Encrypted): string | undefined {
  const bytes = Buffer.from(data, "base64");
  try {
    const key = derive(secretKey, "alert channels", 32);
    const decipher = createDecipheriv(ALGORITHM, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
