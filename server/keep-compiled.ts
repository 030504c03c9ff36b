import v8 from "node:v8";

/** Node.js 20 has no such flag that takes effect once it has started. */
export const CAN_KEEP_COMPILED_CODE = Number.parseInt(process.versions.node, 10) >= 22;

/**
 * After some quiet seconds V8 shrinks its heap, and drops the compiled code of whatever was not in use. A queue's traffic
 * comes in bursts, and each would begin by compiling the engine again. The price is that an idle node keeps its memory.
 */
export function keepCompiledCode(): void {
  // `--no-memory-reducer` is read only when the process starts.
  if (CAN_KEEP_COMPILED_CODE) v8.setFlagsFromString("--memory-reducer-gc-count=0");
}
