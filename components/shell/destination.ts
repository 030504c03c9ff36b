/** Where the user was going before signing in, as long as that is in the console at `origin`. */
export function destination(next: string | null, origin: string): string {
  const url = next !== null && URL.canParse(next, origin) ? new URL(next, origin) : null;
  // An address that begins with two slashes would name another host.
  return url?.origin === origin && !url.pathname.startsWith("//") ? url.pathname + url.search : "/";
}
