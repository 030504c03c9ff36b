import { median } from "./loops.ts";
import { Tracker } from "./tracker.ts";

export interface Bound {
  atLeast?: number;
  atMost?: number;
}

interface Figure extends Bound {
  scenario: string;
  name: string;
  value: number;
  unit: string;
  range?: [number, number];
}

export function shown(value: number): string {
  return Math.abs(value) >= 100 ? Math.round(value).toLocaleString("en") : String(Number(value.toPrecision(3)));
}

function verdictOf({ value, atLeast, atMost }: Figure): string {
  if (atLeast !== undefined) return `at least ${atLeast}: ${value >= atLeast ? "met" : "MISSED"}`;
  return atMost === undefined ? "" : `at most ${atMost}: ${value <= atMost ? "met" : "MISSED"}`;
}

function cellsOf(figure: Figure): string[] {
  const range = figure.range ? ` (${figure.range.map(shown).join("–")})` : "";
  return [figure.scenario, figure.name, `${shown(figure.value)} ${figure.unit}${range}`.trim(), verdictOf(figure)];
}

function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const [head = [], ...body] = rows;
  return [head, widths.map((width) => "-".repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n");
}

/** What a run found. Each figure also goes to standard error as soon as it is known. */
export class Report {
  readonly notes = new Set<string>();
  readonly failures: string[] = [];
  private readonly figures: Figure[] = [];
  private readonly trackers = new Map<string, Tracker>();

  /** Several values are rounds. Returns their median. */
  add(scenario: string, name: string, values: number | number[], unit: string, bound: Bound = {}): number {
    const rounds = [values].flat();
    const figure: Figure = { scenario, name, value: median(rounds), unit, ...bound };
    if (rounds.length > 1) figure.range = [Math.min(...rounds), Math.max(...rounds)];
    this.figures.push(figure);
    console.error(cellsOf(figure).join("  "));
    return figure.value;
  }

  track(name: string): Tracker {
    const tracker = this.trackers.get(name) ?? new Tracker();
    this.trackers.set(name, tracker);
    return tracker;
  }

  /** A missed bound is not a fault: it may be the machine's. */
  get faultless(): boolean {
    return (
      this.failures.length === 0 && this.accounts().every(({ lost, doubled, errors }) => lost + doubled + errors === 0)
    );
  }

  toJSON(): object {
    return { notes: [...this.notes], failures: this.failures, figures: this.figures, accounts: this.accounts() };
  }

  toMarkdown(): string {
    const figures = this.figures.toSorted((a, b) => a.scenario.localeCompare(b.scenario));
    const accounts = this.accounts().map(({ run, ...counts }) => [run, ...Object.values(counts).map(shown)]);
    return [
      [...this.notes, ...this.failures].map((line) => `- ${line}`).join("\n"),
      table([["Scenario", "Figure", "Median (range)", "Bound"], ...figures.map(cellsOf)]),
      table([["Run", "Confirmed", "Lost", "Doubled", "Errors"], ...accounts]),
    ].join("\n\n");
  }

  private accounts(): { run: string; confirmed: number; lost: number; doubled: number; errors: number }[] {
    return [...this.trackers].map(([run, { confirmed, missing, doubled, errors }]) => ({
      run,
      confirmed,
      lost: missing,
      doubled,
      errors,
    }));
  }
}
