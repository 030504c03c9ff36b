/**
 * Takes either alphabet, with or without padding and line breaks. Nothing if it is not Base64: Buffer alone would skip
 * what it does not know.
 */
export function decodeBase64(encoded: string): Buffer | undefined {
  const digits = encoded.replace(/\s+/g, "").replace(/={1,2}$/, "");
  return /[^\w+/-]/.test(digits) || digits.length % 4 === 1 ? undefined : Buffer.from(digits, "base64");
}
