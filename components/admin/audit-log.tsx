import { ScrollText } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { AuditRecord } from "@/contract/access.ts";
import { useRead } from "../data/use-read.ts";
import { firstText, useFieldWords } from "../text/field-words.ts";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Input } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { LongName } from "../ui/long-name.tsx";
import { Pager, usePaging } from "../ui/pager.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { textOf } from "./form-values.ts";

const blank = parseAsString.withDefault("");
const FILTER = { actor: blank, action: blank, topic: blank };

/** In words, above the name that the filter takes. */
function Action({ action }: { action: string }): ReactNode {
  const t = useTranslations();
  const [first, second] = action.split(".");
  const [noun, verb] = [firstText(t, [`audit.nouns.${first}`]), firstText(t, [`audit.verbs.${second}`])];
  return (
    <>
      <div>
        {firstText(t, [`audit.whole.${first}-${second}`]) ?? (noun && verb && t("audit.action", { noun, verb }))}
      </div>
      <div className="font-mono text-muted text-xs">{action}</div>
    </>
  );
}

function Detail({ detail }: Pick<AuditRecord, "detail">): ReactNode {
  const { force, ...others } = detail ?? {};
  const text = useFieldWords()
    .lines(force ? { ...others, force } : others)
    .join(" · ");
  return (
    <span className="line-clamp-3" title={text}>
      {text}
    </span>
  );
}

export function AuditLog(): ReactNode {
  const t = useTranslations("admin.audit");
  const common = useTranslations("common");
  const paging = usePaging();
  const [filter, setFilter] = useQueryStates(FILTER, { history: "push" });
  const given = Object.fromEntries(Object.entries(filter).filter(([, value]) => value));
  const log = useRead("listAudit", { query: { ...given, cursor: paging.cursor } }, { keepPrevious: true });
  const filterForm = (
    <form
      key={JSON.stringify(filter)}
      className="grid grid-cols-2 gap-2 sm:flex"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        paging.go([]);
        setFilter(Object.fromEntries(Object.keys(FILTER).map((field) => [field, textOf(form, field).trim()])));
      }}
    >
      <Input name="actor" aria-label={t("actor")} placeholder={t("actor")} defaultValue={filter.actor} />
      <Input name="action" aria-label={t("action")} placeholder={t("actionExample")} defaultValue={filter.action} />
      <Input name="topic" aria-label={common("topic")} placeholder={common("topic")} defaultValue={filter.topic} />
      <Button type="submit">{t("filter")}</Button>
    </form>
  );
  const head = [t("at"), t("actor"), t("action"), common("topic"), t("target"), t("detail")];
  return (
    <Panel title={t("title")} description={t("description")} actions={filterForm}>
      <Loaded query={log}>
        {({ entries, nextCursor }) => (
          <>
            {entries.length === 0 ? (
              <EmptyState icon={ScrollText} title={t("empty")} />
            ) : (
              <Table label={t("title")} head={head.map((label) => <Th key={label}>{label}</Th>)}>
                {entries.map((entry) => (
                  <Row key={entry.id}>
                    <Td className="text-muted">
                      <Time at={entry.at} />
                    </Td>
                    <Td className="font-medium">{entry.actor}</Td>
                    <Td className="py-1.5">
                      <Action action={entry.action} />
                    </Td>
                    <Td className="max-w-56" title={entry.topic ?? undefined}>
                      <LongName>{entry.topic}</LongName>
                    </Td>
                    <Td className="max-w-56" title={entry.target}>
                      <LongName>{entry.target}</LongName>
                    </Td>
                    <Td className="wrap-anywhere w-full min-w-72 whitespace-normal py-2 text-muted text-xs">
                      <Detail detail={entry.detail} />
                    </Td>
                  </Row>
                ))}
              </Table>
            )}
            <Pager paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
