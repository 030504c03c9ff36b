import type { Histogram } from "../../broker/metrics/histogram.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { chunked } from "../../contract/lists.ts";

const ITEMS_A_PIECE = 250;

export function seconds(ms: number | null): number | null {
  return ms === null ? null : ms / SECOND_MS;
}

export function labelValue(text: string): string {
  return text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
}

export function line(name: string, labels: string, value: number | null): string {
  if (value === null) return "";
  return labels === "" ? `${name} ${value}\n` : `${name}{${labels}} ${value}\n`;
}

export function histogramLines(name: string, labels: string, histogram: Histogram | undefined): string {
  if (!histogram) return "";
  let total = 0;
  const buckets = histogram.counts.map((count, index) => {
    total += count;
    return line(`${name}_bucket`, `${labels},le="${histogram.bounds[index] ?? "+Inf"}"`, total);
  });
  return buckets.join("") + line(`${name}_sum`, labels, histogram.sumSeconds) + line(`${name}_count`, labels, total);
}

/**
 * One metric in Prometheus's text format, in small pieces so that other requests can run between them. prom-client
 * needs most of a second, in one piece, for the samples of 5,000 groups.
 */
export function* family<Item>(
  shortName: string,
  type: "gauge" | "counter" | "histogram",
  help: string,
  items: readonly Item[],
  linesOf: (name: string, item: Item) => string,
): Generator<string> {
  if (items.length === 0) return;
  const name = `glassmq_${shortName}`;
  yield `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
  for (const some of chunked(items, ITEMS_A_PIECE)) yield some.map((item) => linesOf(name, item)).join("");
}
