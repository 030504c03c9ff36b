import { type Document, isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from "yaml";
import type { Path } from "./items.ts";

export interface Fault {
  line: number;
  message: string;
}

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;
const NEEDS_QUOTES = "A value that starts with * must be in quotes, as a cron pattern or a routing key may.";
/** What is likely to be wrong with a line that the parser refuses. */
const HINTS: [RegExp, string][] = [
  [/[:-] +\*/, NEEDS_QUOTES],
  [/[\u00a0\u3000：]/, "It has a no-break or full-width space or colon. Type a plain one."],
  [/^```/, "Remove the lines with ```."],
];
/** Enough for one anchor to serve every group, and too few for anchors that repeat each other to fill the memory. */
const MOST_ALIASES = 100_000;

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((part, step) => (part as Record<string, unknown> | undefined)?.[step], value);
}

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error('The file is not UTF-8. Save it as UTF-8, or write it with "glassmq config export -o FILE".');
  }
}

/** A YAML file's content, with the line and the source text of each value. */
export class YamlFile {
  /** If there are any, the file has no content. */
  readonly faults: Fault[] = [];
  readonly content: unknown;
  /** The same, with each number and boolean as it was typed. */
  private readonly typed: unknown;
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(bytes: Buffer) {
    const text = decode(bytes);
    // The library's own check of repeated keys takes quadratic time.
    const options = { lineCounter: this.lines, merge: true, stringKeys: true, uniqueKeys: false, prettyErrors: false };
    const document = parseDocument(text, options);
    this.document = document;
    // Errors after the first mostly follow from it.
    const [error] = [...document.errors, ...document.warnings];
    if (error?.code === "MULTIPLE_DOCS") this.refuse(error.pos[0], "A second document begins here. Make the two one.");
    else if (error) {
      const line = text.split("\n")[this.lineAt(error.pos[0]) - 1] ?? "";
      const hints = HINTS.filter(([pattern]) => pattern.test(line)).map(([, hint]) => hint);
      this.refuse(error.pos[0], [`${error.message}.`, ...hints].join(" "));
    } else this.checkNodes();
    if (this.faults.length > 0) return;
    try {
      this.content = document.toJS({ maxAliasCount: MOST_ALIASES });
    } catch (thrown) {
      this.refuse(0, `Its anchors cannot be filled in: ${(thrown as Error).message}.`);
      return;
    }
    visit(document, {
      Scalar(_, node) {
        if (typeof node.value === "number" || typeof node.value === "boolean") node.value = node.source;
      },
    });
    this.typed = document.toJS({ maxAliasCount: MOST_ALIASES });
  }

  /** Of a scalar. It keeps the last zero of `1.10`. */
  textAt(path: Path): string {
    return String(valueAt(this.typed, path));
  }

  /** With numbers as they were typed, however long. */
  jsonAt(path: Path): string {
    const value = valueAt(this.content, path);
    if (typeof value === "number") return this.textAt(path);
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    if (Array.isArray(value)) return `[${value.map((_, index) => this.jsonAt([...path, index]))}]`;
    return `{${Object.keys(value).map((key) => `${JSON.stringify(key)}:${this.jsonAt([...path, key])}`)}}`;
  }

  /** The line of a value's key, or of the nearest key above it if the file lacks it. */
  lineOf(path: Path): number {
    let node: unknown = this.document.contents;
    let offset = 0;
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(this.document);
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      offset = ((pair?.key ?? node) as Node | undefined)?.range?.[0] ?? offset;
    }
    return this.lineAt(offset);
  }

  private checkNodes(): void {
    const anchors = new Map<string, unknown>();
    visit(this.document, {
      Alias: (_, node, above) => {
        const target = anchors.get(node.source);
        if (!target) this.refuse(node.range?.[0], `There is no anchor &${node.source} above. ${NEEDS_QUOTES}`);
        else if (above.includes(target as Node))
          this.refuse(node.range?.[0], `*${node.source} is inside its own anchor.`);
      },
      Value: (_, node) => {
        if (node.anchor) anchors.set(node.anchor, node);
        // Such as 007, +8613800138000 or 0x1F: reading them as numbers would change them.
        if (isScalar(node) && typeof node.value === "number" && !JSON_NUMBER.test(node.source ?? ""))
          node.value = node.source;
        const names = new Set<unknown>();
        for (const { key } of isMap(node) ? node.items : []) {
          if (!isScalar(key) || key.value === "<<") continue;
          if (names.has(key.value)) this.refuse(key.range?.[0], `"${key.value}" is given twice. Remove one.`);
          names.add(key.value);
        }
      },
    });
  }

  private lineAt(offset: number): number {
    return this.lines.linePos(offset).line;
  }

  private refuse(offset: number | undefined, message: string): void {
    this.faults.push({ line: this.lineAt(offset ?? 0), message });
  }
}
