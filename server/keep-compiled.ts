import v8 from "node:v8";

/** Newer versions read the first flag only when they start, and older ones lack the second. */
export const NO_IDLE_COLLECTION =
  Number.parseInt(process.versions.node, 10) < 26 ? "--no-memory-reducer" : "--memory-reducer-delay-ms=2000000000";

/**
 * After some quiet seconds V8 shrinks its heap, and drops the compiled code of whatever was not in use. A queue's traffic
 * comes in bursts, and each would begin by compiling the engine again. The price is some 50 MB that an idle node keeps.
 */
export function keepCompiledCode(): void {
  v8.setFlagsFromString(NO_IDLE_COLLECTION);
}
