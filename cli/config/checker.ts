import type { z } from "zod";
import { validate } from "../../contract/validate.ts";
import { readDuration } from "../time.ts";
import type { Path } from "./items.ts";
import { type Fault, valueAt, type YamlFile } from "./yaml-file.ts";

const MOST_FAULTS = 20;
const BOOLEANS = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));

/** What the text means where the schema expects this type, if that is clear. */
function readAs(expected: string, text: string, field: string): unknown {
  if (expected === "string") return text;
  if (expected === "boolean") return BOOLEANS.get(text.trim().toLowerCase());
  if (expected !== "number") return undefined;
  if (/^\+?\d+(?:_\d{3})*(?:\.\d*)?$|^\.\d+$/.test(text.trim())) return Number(text.replaceAll("_", ""));
  return field.endsWith("Ms") ? readDuration(text) : undefined;
}

/** A copy, since anchors share their values between items. */
function withValue(value: unknown, [step, ...rest]: Path, part: unknown): unknown {
  if (step === undefined) return part;
  const changed = withValue(valueAt(value, [step]), rest, part);
  return Array.isArray(value) ? value.with(Number(step), changed) : { ...(value as object), [step]: changed };
}

/** Checks the parts of a file, and gathers what is wrong with each by line. */
export class Checker {
  readonly file: YamlFile;
  private readonly found: { path: Path; message: string }[] = [];

  constructor(file: YamlFile) {
    this.file = file;
  }

  refuse(path: Path, message: string): undefined {
    this.found.push({ path, message });
    return undefined;
  }

  /** `value` stands for the part of the file at `path`. Returns nothing if it is at fault. */
  parse<Schema extends z.ZodType>(schema: Schema, path: Path, given: unknown): z.output<Schema> | undefined {
    let value = given;
    let result = schema.safeParse(value);
    for (const issue of result.error?.issues ?? []) {
      const at = issue.path as Path;
      const part = valueAt(value, at);
      if (issue.code !== "invalid_type" || at.length === 0 || part === undefined || typeof part === "object") continue;
      const meant = readAs(issue.expected, this.file.textAt([...path, ...at]), String(at.at(-1)));
      if (meant !== undefined) value = withValue(value, at, meant);
    }
    if (value !== given) result = schema.safeParse(value);
    if (result.success) return result.data;
    const { issues } = result.error;
    const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
    const at = [...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])] as Path;
    if (issue.code === "invalid_type" && at.length === 0)
      return this.refuse(path, 'This must be settings, each a name with ": " and a value.');
    if (issue.code === "invalid_type" && valueAt(value, at) === null)
      return this.refuse([...path, ...at], `"${at.join(".")}" is empty. A # begins a comment unless it is in quotes.`);
    return this.attempt([...path, ...at], () => validate(schema, value, "body"));
  }

  /** Notes what `work` throws as a fault at `path`. */
  attempt<Result>(path: Path, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      return this.refuse(path, (error as Error).message.replace(/^The body /, "This "));
    }
  }

  /** Throws if anything is wrong. */
  finish(fileName: string): void {
    const faults: Fault[] = [
      ...this.file.faults,
      ...this.found.slice(0, MOST_FAULTS).map(({ path, message }) => ({ line: this.file.lineOf(path), message })),
    ];
    if (faults.length === 0) return;
    const shown = faults.slice(0, MOST_FAULTS).sort((a, b) => a.line - b.line);
    const more = this.file.faults.length + this.found.length - shown.length;
    const lines = shown.map(({ line, message }) => `${fileName}, line ${line}: ${message}`);
    throw new Error(["Nothing was changed.", ...lines, ...(more > 0 ? [`And ${more} more.`] : [])].join("\n"));
  }
}
