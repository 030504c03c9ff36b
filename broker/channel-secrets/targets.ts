import type { Target } from "../../contract/alerts.ts";
import { Problem } from "../../contract/problem.ts";
import type { PublicTarget, StoredTarget } from "../../db/schema/alerts.ts";
import { decrypt, encrypt, keyIdOf } from "../access/cipher.ts";
import type { BrokerOptions } from "../ground/ground.ts";

const PURPOSE = "alert channels";

export type SecretKeys = Pick<BrokerOptions, "secretKey" | "oldSecretKey">;

export function publicPartOf(target: StoredTarget): PublicTarget {
  if ("encrypted" in target) return { kind: target.kind, address: target.address, mail: target.mail };
  if (target.kind !== "smtp") return { kind: target.kind, address: new URL(target.url).host, mail: null };
  const { kind, password: _, ...mail } = target;
  return { kind, address: mail.to.join(", "), mail };
}

/** With a key, the whole target is encrypted. What the console shows of it is kept beside, so lists need no key. */
export function toStored({ secretKey }: SecretKeys, target: Target): StoredTarget {
  if (!secretKey) return target;
  const data = encrypt(secretKey, PURPOSE, JSON.stringify(target));
  return { ...publicPartOf(target), encrypted: { keyId: keyIdOf(secretKey), data } };
}

/** Whether storing it again would change nothing. */
export function isStoredAsWanted({ secretKey }: SecretKeys, stored: StoredTarget): boolean {
  return !secretKey || ("encrypted" in stored && stored.encrypted.keyId === keyIdOf(secretKey));
}

/** The target with its secrets, or why this node cannot read them. */
export function fromStored({ secretKey, oldSecretKey }: SecretKeys, stored: StoredTarget): Target | Problem {
  if (!("encrypted" in stored)) return stored;
  const { keyId } = stored.encrypted;
  const key = [secretKey, oldSecretKey].find((known) => known && keyIdOf(known) === keyId);
  const text = key && decrypt(key, PURPOSE, stored.encrypted.data);
  if (text) return JSON.parse(text) as Target;
  if (key) return new Problem("conflict", "Its encrypted secrets are damaged. Enter them again.");
  const cause = secretKey
    ? `Its secrets are encrypted with another key (id ${keyId}) than GLASSMQ_SECRET_KEY (id ${keyIdOf(secretKey)}). Set that key there or as GLASSMQ_OLD_SECRET_KEY`
    : "Its secrets are encrypted, and GLASSMQ_SECRET_KEY is not set. Set it";
  return new Problem("conflict", `${cause}, or enter the secrets again. Its notices wait until then.`);
}
