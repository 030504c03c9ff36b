import { readFileSync, writeFileSync } from "node:fs";

const fileOf = (set: string) => new URL(`recorded/${set}.txt`, import.meta.url);

/** What RabbitMQ answered, by scenario. */
export function readRecordings(set: string): Map<string, string[]> {
  const sections = readFileSync(fileOf(set), "utf8").split(/^# /m).slice(1);
  return new Map(sections.map((section) => section.trimEnd().split("\n")).map(([name, ...lines]) => [name!, lines]));
}

export function writeRecordings(set: string, recordings: Map<string, string[]>) {
  writeFileSync(fileOf(set), [...recordings].map(([name, lines]) => `# ${name}\n${lines.join("\n")}\n`).join("\n"));
}
