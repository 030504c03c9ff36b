import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

const SUMMARY_LENGTH = 200;

/** An error's start, which opens to the whole text if there is more. */
export function ErrorText({ text, title }: { text: string; title?: string }): ReactNode {
  const lines = text.trim().split("\n");
  // Python names the exception last.
  const line = title ?? (text.startsWith("Traceback") ? lines.at(-1) : lines[0]) ?? "";
  const frame = "wrap-anywhere rounded-md bg-bad-soft font-mono text-xs leading-5";
  if (text.trim() === line && line.length <= SUMMARY_LENGTH) return <p className={`${frame} px-2.5 py-1.5`}>{line}</p>;
  return (
    <details className={`${frame} group`}>
      <summary className="flex list-none gap-1 rounded-md py-1.5 pr-2.5 pl-1.5">
        <ChevronRight className="mt-0.75 size-3.5 shrink-0 text-muted group-open:rotate-90" />
        {line.slice(0, SUMMARY_LENGTH)}
      </summary>
      <pre className="whitespace-pre-wrap border-bad/20 border-t px-2.5 py-1.5">{text}</pre>
    </details>
  );
}
