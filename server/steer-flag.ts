import v8 from "node:v8";

const CHECK_EVERY_MS = 100;

/** Keeps one of V8's flags at whatever `wanted` says, for as long as the process runs. */
export function steerFlag(name: string, wanted: () => number): void {
  let current: number | undefined;
  const check = (): void => {
    const value = wanted();
    if (value !== current) v8.setFlagsFromString(`--${name}=${value}`);
    current = value;
  };
  check();
  setInterval(check, CHECK_EVERY_MS).unref();
}
