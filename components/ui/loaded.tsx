import type { UseQueryResult } from "@tanstack/react-query";
import { CloudOff, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { isOutage } from "../data/api-error.ts";
import { Button } from "./button.tsx";
import { EmptyState } from "./empty-state.tsx";
import { Failure } from "./failure.tsx";

export function Skeleton(): ReactNode {
  const t = useTranslations("common");
  return (
    <div
      role="status"
      aria-busy
      aria-label={t("loading")}
      className="flex flex-col gap-3 p-4 motion-safe:animate-pulse"
    >
      <div className="h-4 w-1/3 rounded bg-line" />
      <div className="h-4 w-2/3 rounded bg-line" />
      <div className="h-4 w-1/2 rounded bg-line" />
    </div>
  );
}

interface LoadedProps<Value> {
  query: UseQueryResult<Value>;
  children(value: Value): ReactNode;
}

/** Shows a read's answer, or that it is loading, or why it failed. Through an outage the last answer stays. */
export function Loaded<Value>({ query, children }: LoadedProps<Value>): ReactNode {
  const t = useTranslations("common");
  const { data, error } = query;
  if (error && !isOutage(error))
    return <EmptyState icon={SearchX} title={t("loadFailed")} hint={<Failure error={error} />} />;
  if (data !== undefined) return children(data);
  if (!error) return <Skeleton />;
  return (
    <EmptyState icon={CloudOff} title={t("loadFailed")} hint={<Failure error={error} />}>
      <Button onClick={() => query.refetch()}>{t("tryAgain")}</Button>
    </EmptyState>
  );
}
