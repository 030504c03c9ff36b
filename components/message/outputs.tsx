import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { TracedDelivery } from "@/contract/look/deliveries.ts";
import { CodeBlock } from "../ui/code.tsx";
import { indentJson } from "./indent-json.ts";

const ONE_LINE = 80;

/** What the consumer has reported: its progress while it runs, and its result. */
export function Outputs({ delivery: { state, resultText, progressText } }: { delivery: TracedDelivery }): ReactNode {
  const t = useTranslations("message");
  const shown = { progress: state === "processing" ? progressText : null, result: resultText };
  return (["progress", "result"] as const).map((kind) => {
    const text = shown[kind];
    return (
      text !== null && (
        <div key={kind} className="flex flex-col gap-1.5">
          <span className="font-medium text-xs">{t(kind)}</span>
          <CodeBlock text={text.length > ONE_LINE ? (indentJson(text) ?? text) : text} />
        </div>
      )
    );
  });
}
