import { Download } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useMemo, useState } from "react";
import { useTranslations } from "use-intl";
import type { TracedMessage } from "@/contract/look/deliveries.ts";
import { useRead, useReadUrl } from "../data/use-read.ts";
import { useFormat } from "../text/format.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { FailureNotice } from "../ui/failure.tsx";
import { Panel } from "../ui/panel.tsx";
import { Segmented } from "../ui/segmented.tsx";
import { DUMPED_BYTES, hexDump } from "./hex-dump.ts";
import { indentJson } from "./indent-json.ts";
import { LinkedBody } from "./others-like-this.tsx";

const VIEWS = ["exact", "indented"] as const;

export function BodyPanel({ message }: { message: TracedMessage }): ReactNode {
  const t = useTranslations("message");
  const format = useFormat();
  const { id, size, binary, bodyOmitted } = message;
  const [view, setView] = useQueryState("view", parseAsStringLiteral(VIEWS).withDefault("exact"));
  const [asked, setAsked] = useState(false);
  const whole = useRead(
    "getMessage",
    { params: { id }, query: {} },
    { enabled: asked && bodyOmitted === "too_large", refreshMs: false },
  );
  const download = useReadUrl("getMessageBody", { params: { id } });
  const { data, dataBase64 } = (asked && whole.data) || message;
  const indented = useMemo(() => (data && /^\s*[{[]/.test(data) ? indentJson(data) : null), [data]);
  const text =
    dataBase64 === undefined ? (view === "indented" && indented) || data : asked ? hexDump(dataBase64) : undefined;

  if (bodyOmitted === "forbidden")
    return (
      <Panel title={t("body")} padded>
        <p className="text-muted">{t("forbidden")}</p>
      </Panel>
    );
  const actions = (
    <div className="flex items-center">
      {indented && (
        <div className="mr-1">
          <Segmented
            label={t("view")}
            value={view}
            options={VIEWS.map((value) => ({ value, label: t(`views.${value}`) }))}
            onChange={(next) => setView(next)}
          />
        </div>
      )}
      {data !== undefined && <CopyButton text={data} label={t("copyBody")} />}
      <ButtonLink
        variant="ghost"
        size="sm"
        icon={Download}
        href={download}
        download={`message-${id}`}
        aria-label={t("download")}
        title={t("download")}
      />
    </div>
  );
  return (
    <Panel
      title={
        <>
          {t("body")} <span className="font-normal text-muted text-xs">{format.bytes(size)}</span>
        </>
      }
      actions={actions}
    >
      {size === 0 && <p className="p-4 text-muted">{t("emptyBody")}</p>}
      {size > 0 && text === undefined && (
        <div className="flex flex-wrap items-center justify-between gap-2 p-4 text-muted">
          {t(binary ? "binary" : "large", { size: format.bytes(size) })}
          <Button busy={whole.isLoading} onClick={() => (asked ? whole.refetch() : setAsked(true))}>
            {t("show")}
          </Button>
          <FailureNotice error={whole.error} className="w-full" />
        </div>
      )}
      {text && (
        <pre
          // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard.
          tabIndex={0}
          data-testid="body"
          className="max-h-104 overflow-auto whitespace-pre-wrap break-all p-4 font-mono text-xs leading-5 -outline-offset-2"
        >
          {binary ? text : <LinkedBody topic={message.topic} text={text} />}
        </pre>
      )}
      {text && indented && <p className="border-t px-4 py-2 text-muted text-xs">{t("othersHint")}</p>}
      {text && binary && size > DUMPED_BYTES && (
        <p className="border-t px-4 py-2 text-muted text-xs">{t("firstBytes", { size: format.bytes(DUMPED_BYTES) })}</p>
      )}
    </Panel>
  );
}
