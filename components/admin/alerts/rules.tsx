import { BellOff, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { RULE_KINDS } from "@/contract/alert-kinds.ts";
import type { Rule } from "@/contract/alerts.ts";
import { useRead } from "../../data/use-read.ts";
import { useWrite } from "../../data/use-write.tsx";
import { useFieldWords } from "../../text/field-words.ts";
import { useFormat } from "../../text/format.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { LongName } from "../../ui/long-name.tsx";
import { Panel } from "../../ui/panel.tsx";
import { ActionsTh, Row, Table, Td, Th } from "../../ui/table.tsx";
import { RowActions } from "../row-actions.tsx";
import { WHOLE_LIST } from "../whole-list.ts";
import { RuleDialog } from "./rule-dialog.tsx";

const scopeOf = ({ topic, group }: Rule): string => [topic, group].filter(Boolean).join(" / ");

function inOrder(a: Rule, b: Rule): number {
  return RULE_KINDS.indexOf(a.kind) - RULE_KINDS.indexOf(b.kind) || scopeOf(a).localeCompare(scopeOf(b));
}

function RuleRow({ rule, onEdit }: { rule: Rule; onEdit(title: string): void }): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  const format = useFormat();
  const words = useFieldWords();
  const remove = useWrite("deleteRule", { inlineError: true });
  const { id, kind, forMs, channels } = rule;
  const scope = scopeOf(rule) || common("allTopics");
  const name = `${t(`kinds.${kind}`)} · ${scope}`;
  const amount = words.value("threshold", rule.threshold ?? 0, rule);
  return (
    <Row className={rule.enabled ? undefined : "text-muted"}>
      <Td className="font-medium">
        {t(`kinds.${kind}`)} {!rule.enabled && <Badge icon={BellOff}>{t("off")}</Badge>}
      </Td>
      <Td className={rule.topic ? "max-w-72" : "text-muted"}>
        <LongName title={scope}>{scope}</LongName>
      </Td>
      <Td>{t(`rules.conditions.${kind}`, { amount })}</Td>
      <Td>{forMs > 0 ? format.duration(forMs) : t("rules.atOnce")}</Td>
      <Td grow className={channels ? undefined : "text-muted"}>
        {channels?.join(", ") ?? t("rules.allChannels")}
      </Td>
      <RowActions
        name={name}
        onEdit={() => onEdit(name)}
        deletion={{
          title: t("rules.confirmDelete", { name }),
          description: t("rules.deleteEffect"),
          run: () => remove.mutateAsync({ params: { id } }),
        }}
      />
    </Row>
  );
}

export function Rules(): ReactNode {
  const t = useTranslations("admin");
  const [editing, setEditing] = useState<{ rule?: Rule; title: string }>();
  const add = (
    <Button icon={Plus} onClick={() => setEditing({ title: t("rules.add") })}>
      {t("rules.add")}
    </Button>
  );
  const head = (
    <>
      <Th>{t("rules.kind")}</Th>
      <Th>{t("rules.scope")}</Th>
      <Th>{t("rules.condition")}</Th>
      <Th>{t("rules.held")}</Th>
      <Th>{t("channels.title")}</Th>
      <ActionsTh />
    </>
  );
  return (
    <Panel title={t("rules.title")} description={t("rules.description")} actions={add}>
      <Loaded query={useRead("listRules", WHOLE_LIST)}>
        {({ rules }) =>
          rules.length === 0 ? (
            <p className="p-4 text-muted">{t("rules.empty")}</p>
          ) : (
            <Table label={t("rules.title")} head={head}>
              {rules.toSorted(inOrder).map((rule) => (
                <RuleRow key={rule.id} rule={rule} onEdit={(title) => setEditing({ rule, title })} />
              ))}
            </Table>
          )
        }
      </Loaded>
      {editing && <RuleDialog {...editing} onClose={() => setEditing(undefined)} />}
    </Panel>
  );
}
