import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { Code } from "../ui/code.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { ArgumentList } from "./argument-list.tsx";

/** Nothing, for a topic without policies. */
export function PoliciesPanel({ topic }: { topic: string }): ReactNode {
  const t = useTranslations("amqp.policies");
  const policies = useRead("listPolicies", { params: { topic } }, { refreshMs: 15_000 }).data?.policies;
  if (!policies?.length) return null;
  const head = (
    <>
      <Th>{t("name")}</Th>
      <Th>{t("pattern")}</Th>
      <Th>{t("applyTo")}</Th>
      <Th numeric>{t("priority")}</Th>
      <Th>{t("definition")}</Th>
    </>
  );
  return (
    <Panel title={t("title")} description={t("hint")}>
      <Table label={t("title")} head={head}>
        {policies.map(({ name, pattern, applyTo, priority, definition }) => (
          <Row key={name}>
            <Td>{name}</Td>
            <Td className="min-w-40">
              <Code>{pattern}</Code>
            </Td>
            <Td>{applyTo}</Td>
            <Td numeric>{priority}</Td>
            <Td className="w-full min-w-64 py-2">
              <ArgumentList table={definition} />
            </Td>
          </Row>
        ))}
      </Table>
    </Panel>
  );
}
