import { useState } from "react";
import { useTranslations } from "use-intl";
import { changesFrom } from "../data/use-changes.ts";
import { useKeptState } from "../data/use-kept-state.ts";
import type { configure } from "../text/areas/configure.ts";
import { useFormat } from "../text/format.ts";
import { readDuration, readNumber, readPairs, writeDuration } from "./typed-values.ts";

export type FieldName = keyof (typeof configure)["en"]["fields"];
export type Texts = Partial<Record<FieldName, string>>;

/** Turns what was typed into values, and notes each field that it cannot read. A blank field reads as null. */
export interface Reader {
  text(name: FieldName): string | null;
  whole(name: FieldName, min: number, max: number): number | null;
  decimal(name: FieldName, min: number, max: number): number | null;
  duration(name: FieldName, minMs: number, maxMs: number): number | null;
  /** From the viewer's zone, as ISO 8601. It may not be blank. */
  time(name: FieldName): string | null;
  headers(name: FieldName): Record<string, string> | null;
  refuse(name: FieldName, reason: string): null;
}

export interface Draft {
  text(name: FieldName): string;
  error(name: FieldName): string | undefined;
  set(name: FieldName, text: string): void;
  edited: boolean;
  editedFields: FieldName[];
  reset(): void;
  /** Drops the edits as they stood when this draft was rendered, and keeps what has been typed since. */
  forgetEdits(): void;
  /** The edits stay in the form, but no longer count as unsaved, unless more has been typed since it was rendered. */
  markSent(): void;
  /** Returns nothing, and marks the fields at fault, if one cannot be read. */
  read<Value>(build: (reader: Reader) => Value): Value | undefined;
  /** The same, less what is as it was saved: a save leaves alone what someone else changed meanwhile. */
  readChanges<Value extends object>(build: (reader: Reader) => Value): Partial<Value> | undefined;
  /** The same while the user types. It marks no field, and finds no change while one cannot be read. */
  peekChanges<Value extends object>(build: (reader: Reader) => Value): Partial<Value>;
}

interface Typed {
  edits: Texts;
  sent?: true;
}

/** A hidden tab may hold such a field too. */
function focusFirstInvalid(): void {
  [...document.querySelectorAll<HTMLElement>('[aria-invalid="true"]')].find((field) => field.offsetParent)?.focus();
}

function useReader(): (texts: Texts, errors: Texts) => Reader {
  const t = useTranslations("configure.refusals");
  const format = useFormat();
  return (texts, errors) => {
    const text = (name: FieldName): string | null => texts[name] || null;
    const refuse = (name: FieldName, reason: string): null => {
      errors[name] ??= reason;
      return null;
    };
    const within = (
      name: FieldName,
      read: typeof readNumber,
      min: number,
      max: number,
      reason: string,
    ): number | null => {
      const typed = text(name)?.trim();
      if (!typed) return null;
      const value = read(typed);
      return value !== undefined && value >= min && value <= max ? value : refuse(name, reason);
    };
    const readWhole = (typed: string): number | undefined =>
      Number.isInteger(readNumber(typed)) ? readNumber(typed) : undefined;
    return {
      text,
      refuse,
      whole: (name, min, max) => within(name, readWhole, min, max, t("whole", { min, max: format.count(max) })),
      decimal: (name, min, max) =>
        within(name, readNumber, min, max, t("decimal", { min: String(min), max: format.count(max) })),
      duration: (name, min, max) =>
        within(name, readDuration, min, max, t("duration", { min: writeDuration(min), max: writeDuration(max) })),
      time: (name) => new Date(text(name) ?? "").toJSON() ?? refuse(name, t("time")),
      headers(name) {
        const pairs = readPairs(text(name) ?? "").filter(([header, value]) => header || value);
        const names = pairs.map(([header]) => header.trim());
        if (names.includes("")) return refuse(name, t("headerName"));
        const repeated = names.find((header, index) => names.indexOf(header) !== index);
        if (repeated) return refuse(name, t("headerTwice", { name: repeated }));
        return pairs.length > 0 ? Object.fromEntries(pairs.map(([header, value]) => [header.trim(), value])) : null;
      },
    };
  };
}

/**
 * The text of a form's fields: the user's edits over what is saved, so that live refresh undoes no typing. With `keepAs`
 * the edits are still there after a visit to another page, and the browser asks before a reload loses them.
 */
export function useDraft(saved: Texts, keepAs?: string): Draft {
  const editedIn = (typed: Texts): FieldName[] =>
    (Object.keys(typed) as FieldName[]).filter((name) => typed[name] !== (saved[name] ?? ""));
  const isUnsaved = (typed: Typed): boolean => !typed.sent && editedIn(typed.edits).length > 0;
  const [{ edits }, setTyped] = useKeptState<Typed>(keepAs, { edits: {} }, isUnsaved);
  const setEdits = (change: (before: Texts) => Texts): void => setTyped((now) => ({ edits: change(now.edits) }));
  const [errors, setErrors] = useState<Texts>({});
  const readerOf = useReader();
  const texts = { ...saved, ...edits };
  const editedFields = editedIn(edits);

  function read<Value>(build: (reader: Reader) => Value): Value | undefined {
    const found: Texts = {};
    const value = build(readerOf(texts, found));
    setErrors(found);
    if (Object.keys(found).length === 0) return value;
    requestAnimationFrame(focusFirstInvalid);
    return undefined;
  }

  return {
    text: (name) => texts[name] ?? "",
    error: (name) => errors[name],
    set(name, text) {
      // A field that is typed back to what is saved follows live refresh again.
      setEdits(({ [name]: _, ...others }) => (text === (saved[name] ?? "") ? others : { ...others, [name]: text }));
      setErrors((before) => ({ ...before, [name]: undefined }));
    },
    edited: editedFields.length > 0,
    editedFields,
    forgetEdits: () => setEdits((now) => changesFrom(edits, now)),
    markSent: () => setTyped((now) => (now.edits === edits ? { edits, sent: true } : now)),
    reset() {
      setTyped({ edits: {} });
      setErrors({});
    },
    read,
    readChanges<Value extends object>(build: (reader: Reader) => Value): Partial<Value> | undefined {
      const [before, after] = [build(readerOf(saved, {})), read(build)];
      return after && changesFrom(before, after);
    },
    peekChanges<Value extends object>(build: (reader: Reader) => Value): Partial<Value> {
      const faults: Texts = {};
      const after = build(readerOf(texts, faults));
      return Object.keys(faults).length > 0 ? {} : changesFrom(build(readerOf(saved, {})), after);
    },
  };
}
