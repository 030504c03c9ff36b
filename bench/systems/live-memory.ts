import type { ChildProcess } from "node:child_process";
import { once } from "node:events";

const ANSWER = 'process.on("message",()=>{gc();gc();process.send(process.memoryUsage())})';

/** The options of Node.js with which a process answers `liveMemoryMb`. */
export const ANSWERS_LIVE_MEMORY = ["--expose-gc", "--import", `data:text/javascript,${ANSWER}`];

/**
 * What the main thread's heap and buffers hold after a full collection. Resident memory also counts garbage and free
 * space that the allocator keeps, so only this tells a leak from those.
 */
export async function liveMemoryMb(child: ChildProcess): Promise<number> {
  child.send("measure");
  const [usage] = (await once(child, "message", { signal: AbortSignal.timeout(30_000) })) as [NodeJS.MemoryUsage];
  return (usage.heapUsed + usage.external) / 1e6;
}
