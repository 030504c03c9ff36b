import { toast } from "sonner";
import { useTranslations } from "use-intl";
import { changedMeanwhile, pick, type Values } from "../data/use-changes.ts";
import { useKeptState } from "../data/use-kept-state.ts";
import { type Draft, type FieldName, type Reader, type Texts, useDraft } from "./use-draft.ts";

/** The setting that a field of a form belongs to, where the two have different names. */
const SETTINGS: Partial<Record<FieldName, string>> = {
  routingKeys: "filter",
  filterHeaders: "filter",
  match: "filter",
  groupTtlMs: "ttlMs",
  deadLetterTopic: "deadLetter",
  deadLetterRoutingKey: "deadLetter",
  probeMs: "breaker",
  partitions: "stream",
  maxAgeMs: "stream",
  maxBytes: "stream",
};

const settingOf = (name: FieldName): string => SETTINGS[name] ?? name;

interface SettingsSource<Change> {
  /** Tells this form from all others. */
  name: string;
  /** As last read. */
  saved: object;
  texts: Texts;
  read(reader: Reader): Change;
  write: { error: Error | null; isPending: boolean; reset(): void };
  /** Resolves once `saved` has been read again. */
  put(body: Partial<Change> & { expected: Values }): Promise<unknown>;
}

export interface Settings<Change = object> {
  draft: Draft;
  /** What a save would change, as the form stands. */
  changes: Partial<Change>;
  busy: boolean;
  error: Error | null;
  /** Gives the function that saves, or nothing if a field cannot be read. */
  check(): (() => void) | undefined;
}

/** A form that saves only what was changed, and only over the values that the user saw when they began to type. */
export function useSettings<Change extends object>(source: SettingsSource<Change>): Settings<Change> {
  const { name, saved, texts, read, write, put } = source;
  const t = useTranslations("common");
  const draft = useDraft(texts, name);
  const [seenBefore, setSeen] = useKeptState<Values>(`${name} seen`, {});
  const edited = draft.editedFields.map(settingOf);

  async function save(changes: Partial<Change>): Promise<void> {
    const seen = pick({ ...saved, ...seenBefore, ...changedMeanwhile(write.error) }, edited);
    setSeen(seen);
    await put({ ...changes, expected: pick({ ...saved, ...seen }, Object.keys(changes)) });
    setSeen({});
    draft.forgetEdits();
    toast.success(t("saved"));
  }

  return {
    draft: {
      ...draft,
      set(field, text) {
        const setting = settingOf(field);
        if (!edited.includes(setting)) setSeen((seen) => ({ ...seen, ...pick(saved, [setting]) }));
        draft.set(field, text);
      },
      reset() {
        draft.reset();
        write.reset();
      },
    },
    changes: draft.peekChanges(read),
    busy: write.isPending,
    error: write.error,
    check() {
      const changes = draft.readChanges(read);
      // The form shows a refusal as `error`.
      return changes && (() => void save(changes).catch(() => {}));
    },
  };
}
