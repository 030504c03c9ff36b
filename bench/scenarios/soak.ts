import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE_MS } from "../../contract/limits.ts";
import type { Bench } from "../bench.ts";
import { Load } from "../load.ts";
import { median } from "../loops.ts";
import { shown } from "../report.ts";
import type { Glass } from "../systems/glassmq.ts";
import { readNumber } from "../systems/mariadb.ts";
import { atShareOf } from "./stored.ts";

const SAMPLES = 20;
const TOPIC = "soak";

interface Sample {
  rate: number;
  memoryMb: number;
  liveMb: number;
  diskMb: number;
  /** From the oldest stored message to the newest, which is their number while they are deleted in order. */
  messages: number;
}

async function sampleAfter(ms: number, glass: Glass, load: Load): Promise<Sample> {
  const [acked, startedAt] = [load.acked, performance.now()];
  await sleep(ms);
  const sample = {
    rate: ((load.acked - acked) * 1000) / (performance.now() - startedAt),
    memoryMb: glass.memoryMb("VmRSS"),
    liveMb: await glass.liveMemoryMb(),
    diskMb: (await glass.diskBytes()) / 1e6,
    messages: await readNumber(glass.database.pool, "SELECT MAX(id) - MIN(id) + 1 FROM messages"),
  };
  console.error(
    `  ${shown(sample.rate)} messages/s, ${shown(sample.messages)} stored, ${shown(sample.diskMb)} MB of tables, ${shown(sample.memoryMb)} MB resident, ${shown(sample.liveMb)} MB live`,
  );
  return sample;
}

/** Half the top rate, with each message archived after a twentieth of the run and deleted after another. */
export async function soak(bench: Bench): Promise<void> {
  const top = await bench.topRate("soak");
  const stepMs = Math.round((bench.settings.soakMinutes * MINUTE_MS) / SAMPLES);
  await bench.withGlass("soak", async (glass, tracker) => {
    await glass.api.call("PUT", `/topics/${TOPIC}`, { archiveAfterMs: stepMs, deleteAfterMs: stepMs });
    const samples: Sample[] = [];
    const load = new Load({ ...atShareOf(top, 0.5), name: TOPIC }, tracker);
    await load.run(glass.open, async () => {
      while (samples.length < SAMPLES) samples.push(await sampleAfter(stepMs, glass, load));
    });
    const quarter = (index: number, field: keyof Sample): number[] =>
      samples.slice((index * SAMPLES) / 4, ((index + 1) * SAMPLES) / 4).map((sample) => sample[field]);
    const rate = bench.report.add(
      "soak",
      `Last quarter of ${bench.settings.soakMinutes} minutes`,
      quarter(3, "rate"),
      "messages/s",
    );
    bench.report.add("soak", "Against half the top rate", rate / (top / 2), "×", { atLeast: 0.95 });
    for (const [field, name, unit] of [
      ["messages", "Stored", "messages"],
      ["diskMb", "Table files", "MB"],
      ["memoryMb", "Broker's memory", "MB"],
      ["liveMb", "Broker's live heap and buffers", "MB"],
    ] as const) {
      const last = bench.report.add("soak", `${name}, last quarter`, quarter(3, field), unit);
      bench.report.add("soak", `${name}, last quarter against third`, last / median(quarter(2, field)), "×", {
        atMost: 1.1,
      });
    }
  });
}
