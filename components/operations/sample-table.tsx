import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { SampledDelivery } from "@/contract/operations.ts";
import { useSeesBodies } from "../data/use-rights.ts";
import { Nothing } from "../ui/count.tsx";
import { LastFailure } from "../ui/last-failure.tsx";
import { LongName } from "../ui/long-name.tsx";
import { MessageLink } from "../ui/message-link.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";

/** With `past` the errors are not marked as faults, since the operation may have cured them. */
export function SampleTable({ sample, past }: { sample: SampledDelivery[]; past?: boolean }): ReactNode {
  const t = useTranslations();
  const head = (
    <>
      <Th>{t("messages.id")}</Th>
      <Th>{t("common.group")}</Th>
      <Th>{t("common.key")}</Th>
      <Th>{t(useSeesBodies() ? "messages.content" : "messages.filters.error")}</Th>
    </>
  );
  return (
    <Table label={t("operations.sample")} head={head}>
      {sample.map(({ id, group, key, preview, ...failure }) => (
        <Row key={`${id}/${group}`} className="text-xs *:h-8">
          <Td>
            <MessageLink id={id} />
          </Td>
          <Td className="max-w-40">
            <LongName title={group}>{group}</LongName>
          </Td>
          <Td className="max-w-40 truncate font-mono">{key ?? <Nothing />}</Td>
          <Td grow className="py-1 font-mono text-muted">
            {preview ?? (failure.lastFailure === null && <Nothing />)}
            <LastFailure failure={failure} past={past} />
          </Td>
        </Row>
      ))}
    </Table>
  );
}
