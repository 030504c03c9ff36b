import clsx from "clsx";
import { Plus, X } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { configure } from "../text/areas/configure.ts";
import { Button } from "../ui/button.tsx";
import { Field, Input, Select, Textarea } from "../ui/field.tsx";
import { type Pair, readPairs, writePairs } from "./typed-values.ts";
import type { Draft, FieldName } from "./use-draft.ts";

type Choice = keyof (typeof configure)["en"]["choices"];

interface Bound {
  draft: Draft;
  name: FieldName;
}

interface Sized extends Bound {
  /** Takes the whole row of a section. */
  wide?: boolean;
  /** In place of the field's usual one. */
  hint?: string;
}

function Labelled({ draft, name, wide, hint, children }: Sized & { children: ReactNode }): ReactNode {
  const t = useTranslations("configure.fields");
  return (
    <Field
      label={t(`${name}.label`)}
      hint={hint ?? t(`${name}.hint`)}
      error={draft.error(name)}
      className={clsx(wide && "col-span-full")}
    >
      {children}
    </Field>
  );
}

export function TextField({ draft, name, wide, hint, ...props }: Sized & ComponentProps<"input">): ReactNode {
  return (
    <Labelled draft={draft} name={name} wide={wide} hint={hint}>
      <Input value={draft.text(name)} onChange={({ target }) => draft.set(name, target.value)} {...props} />
    </Labelled>
  );
}

export function LinesField({ draft, name, ...props }: Bound & ComponentProps<"textarea">): ReactNode {
  return (
    <Labelled draft={draft} name={name} wide>
      <Textarea
        rows={3}
        className="font-mono text-xs leading-5"
        value={draft.text(name)}
        onChange={({ target }) => draft.set(name, target.value)}
        {...props}
      />
    </Labelled>
  );
}

export function ChoiceField({ draft, name, choices }: Bound & { choices: readonly Choice[] }): ReactNode {
  const t = useTranslations("configure.choices");
  return (
    <Labelled draft={draft} name={name}>
      <Select value={draft.text(name)} onChange={({ target }) => draft.set(name, target.value)}>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {t(choice)}
          </option>
        ))}
      </Select>
    </Labelled>
  );
}

export function HeadersField({ draft, name }: Bound): ReactNode {
  const t = useTranslations("configure");
  const pairs = readPairs(draft.text(name));
  const error = draft.error(name);
  const change = (next: Pair[]): void => draft.set(name, writePairs(next));
  return (
    <fieldset className="col-span-full flex min-w-0 flex-col items-start gap-1.5">
      <legend className="mb-1.5 font-medium text-xs">{t(`fields.${name}.label`)}</legend>
      {pairs.map(([header, value], index) => (
        <div key={index} className="flex w-full gap-2">
          <Input
            aria-label={t("headers.name", { row: index + 1 })}
            aria-invalid={Boolean(error)}
            placeholder={t("headers.namePlaceholder")}
            className="flex-1"
            value={header}
            onChange={({ target }) => change(pairs.with(index, [target.value, value]))}
          />
          <Input
            aria-label={t("headers.value", { row: index + 1 })}
            placeholder={t("headers.valuePlaceholder")}
            className="flex-1"
            value={value}
            onChange={({ target }) => change(pairs.with(index, [header, target.value]))}
          />
          <Button
            variant="ghost"
            icon={X}
            aria-label={t("headers.remove", { row: index + 1 })}
            onClick={() => change(pairs.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button size="sm" icon={Plus} onClick={() => change([...pairs, ["", ""]])}>
        {t("headers.add")}
      </Button>
      <p className={clsx("text-xs", error ? "text-bad" : "text-muted")}>{error ?? t(`fields.${name}.hint`)}</p>
    </fieldset>
  );
}
