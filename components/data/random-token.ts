/** 24 random bytes in Base64. `crypto.randomUUID` is absent over plain HTTP. */
export function randomToken(): string {
  return btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(24))));
}
