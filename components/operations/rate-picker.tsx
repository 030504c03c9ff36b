import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { readNumber } from "../configure/typed-values.ts";
import { useFormat } from "../text/format.ts";
import { Input } from "../ui/field.tsx";
import { Segmented } from "../ui/segmented.tsx";

const PRESETS = ["1", "10", "100", "1000"];
const NO_LIMIT = "∞";

/** The text of a number per second, or null for no limit. Nothing that is typed stands for no limit. */
export type TypedRate = string | null;

/** Undefined if it is not a rate. */
export function readRate(typed: TypedRate): number | null | undefined {
  if (typed === null) return null;
  const rate = readNumber(typed.replace(/\/\s*(?:s|秒)\s*$/, ""));
  return rate !== undefined && rate >= 0.001 && rate <= 1e6 ? rate : undefined;
}

interface RatePickerProps {
  rate: TypedRate;
  /** How many deliveries it applies to. */
  count: number;
  /** The group's recent pace. */
  suggested: number | null;
  onChange(rate: TypedRate): void;
  /** A preset was chosen, or the typing has ended. */
  onDone?(rate: TypedRate): void;
}

export function RatePicker({ rate, count, suggested, onChange, onDone }: RatePickerProps): ReactNode {
  const t = useTranslations();
  const format = useFormat();
  const perSecond = readRate(rate);
  const options = [
    ...PRESETS.map((value) => ({ value, label: t("common.perSecond", { rate: format.count(Number(value)) }) })),
    { value: NO_LIMIT, label: t("operations.noLimit") },
  ];
  const choose = (value: string): void => {
    const chosen = value === NO_LIMIT ? null : value;
    onChange(chosen);
    onDone?.(chosen);
  };
  return (
    <div className="flex flex-col gap-1.5">
      <span className="font-medium text-xs">{t("operations.rate")}</span>
      <div className="flex flex-wrap gap-2">
        <Segmented
          label={t("operations.rate")}
          value={perSecond === null ? NO_LIMIT : String(perSecond)}
          options={options}
          onChange={choose}
        />
        <Input
          inputMode="decimal"
          aria-label={t("operations.otherRate")}
          aria-invalid={perSecond === undefined}
          placeholder={t("operations.other")}
          value={rate ?? ""}
          onChange={({ target }) => onChange(target.value)}
          onBlur={() => onDone?.(rate)}
          onKeyDown={({ key }) => key === "Enter" && onDone?.(rate)}
          className="w-24"
        />
      </div>
      {perSecond === undefined ? (
        <span role="alert" className="text-bad text-xs">
          {t("operations.badRate")}
        </span>
      ) : (
        <span className="text-muted text-xs">
          {perSecond === null
            ? t("operations.atOnce")
            : t("operations.takes", { time: format.duration(Math.ceil(count / perSecond) * 1000) })}{" "}
          {suggested !== null && t("operations.recentPace", { rate: String(suggested) })}
        </span>
      )}
    </div>
  );
}
