import type { ReactNode } from "react";
import { Code } from "../ui/code.tsx";
import { argumentLines } from "./argument-lines.ts";

export function ArgumentList({ table }: { table: Record<string, unknown> }): ReactNode {
  return (
    <span className="flex flex-wrap gap-1">
      {argumentLines(table).map((line) => (
        <Code key={line}>{line}</Code>
      ))}
    </span>
  );
}
