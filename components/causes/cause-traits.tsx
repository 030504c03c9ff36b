import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { type Read, useRead } from "../data/use-read.ts";
import { useSeesBodies } from "../data/use-rights.ts";
import { Loaded } from "../ui/loaded.tsx";
import { TraitSentence } from "./trait-sentence.tsx";

export interface CauseRef {
  topic: string;
  /** Without it, the group that has the most dead letters of the cause. */
  group?: string | null;
  fingerprint: string;
}

/** Each answer reads a thousand bodies. So it is asked for seldom, once the sample is large enough to be steady. */
function useTraits({ topic, group, fingerprint }: CauseRef): Read<"getErrorTraits"> {
  return useRead(
    "getErrorTraits",
    { params: { topic, fingerprint }, query: { group: group ?? undefined } },
    { refreshMs: (answer) => (answer && answer.failed >= 30 ? 60_000 : 10_000) },
  );
}

/** The most telling thing that a cause's messages share, in one sentence. Nothing is shown if there is none. */
export function CauseTraits({ strongOnly = false, ...cause }: CauseRef & { strongOnly?: boolean }): ReactNode {
  const { data } = useTraits(cause);
  const trait = data?.traits.find(({ strong }) => strong || !strongOnly);
  return data && trait ? <TraitSentence trait={trait} sample={data} /> : null;
}

/** Every trait, or why there is none. */
export function AllTraits(cause: CauseRef): ReactNode {
  const t = useTranslations("deadLetters.traits");
  const seesBodies = useSeesBodies();
  return (
    <Loaded query={useTraits(cause)}>
      {(sample) => {
        const { traits, failed, succeeded, group } = sample;
        const verdict = traits.length > 0 ? "compared" : "nothing";
        return (
          <>
            {traits.map((trait) => (
              <TraitSentence key={JSON.stringify([trait.field, trait.condition])} trait={trait} sample={sample} />
            ))}
            <p className="text-muted text-xs">
              {t(failed < 3 || succeeded === 0 ? "tooFew" : verdict, { failed, succeeded, group })}{" "}
              {!seesBodies && t("withoutBodies")}
            </p>
          </>
        );
      }}
    </Loaded>
  );
}
