import { readFileSync } from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { type httpApi, TOKEN } from "../support/broker.ts";
import { ROOT } from "../support/process.ts";

export const monitoringFile = (name: string) => path.join(ROOT, "monitoring", name);

const dashboard = JSON.parse(readFileSync(monitoringFile("dashboard.json"), "utf8"));
const rules: any[] = parse(readFileSync(monitoringFile("alerts.yml"), "utf8")).groups.flatMap(
  ({ rules }: any) => rules,
);

/** Each with the text around it that may name labels. */
export const panelQueries: { expr: string; text: string }[] = dashboard.panels
  .flatMap(({ targets = [] }) => targets)
  .map(({ expr, legendFormat }: any) => ({ expr, text: legendFormat }));
export const ruleQueries = rules.map(({ expr, annotations }) => ({ expr, text: JSON.stringify(annotations) }));
export const variableQueries = dashboard.templating.list
  .map(({ query }: any) => /^label_values\((.*), (\w+)\)$/.exec(query))
  .filter(Boolean)
  .map(([, expr, label]: string[]) => ({ expr, text: `{{${label}}}` }));

export async function scrapeText(url: string, token = TOKEN) {
  return (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
}

export async function scrape(url: string) {
  return [...(await scrapeText(url)).matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = "", value]) => ({
    name: name!,
    labels: Object.fromEntries(
      [...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, key, text]) => [key!, text!]),
    ),
    value: Number(value),
  }));
}

/** Five messages: two succeed, one fails and waits for its retry, one dies, and one stays pending. */
export async function work(api: ReturnType<typeof httpApi>, topic: string) {
  await api.publish(topic, ...Array(5).fill({ data: "x" }));
  const held = await api.pull(topic, "stock", { max: 4, consumer: "worker" });
  await api.ack(held.slice(0, 2));
  await api.ack(held.slice(2, 3), "retry", { error: "later", delayMs: 3_600_000 });
  await api.ack(held.slice(3), "dead", { error: "never" });
}
