import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Group } from "@/contract/groups.ts";
import { useExchangeName } from "../amqp/exchange-name.ts";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Loaded } from "../ui/loaded.tsx";
import { DeletePanel } from "./delete-panel.tsx";
import { ChoiceField, TextField } from "./draft-fields.tsx";
import { FilterFields } from "./filter-fields.tsx";
import { Section, SettingsPanel } from "./form-panel.tsx";
import { groupTexts, readGroupSettings } from "./group-settings.ts";
import { RetrySpan } from "./retry-span.tsx";
import { groupRisks } from "./risks.ts";
import type { Draft } from "./use-draft.ts";
import { useSettings } from "./use-settings.ts";

function GroupFields({ draft, group: { from, queue } }: { draft: Draft; group: Group }): ReactNode {
  const exchangeName = useExchangeName();
  const t = useTranslations("configure");
  const format = useFormat();
  const none = t("settings.noLimit");
  const byLevels = draft.text("backoff") === "levels";
  const start = from === "earliest" || from === "latest" ? t(`choices.${from}`) : format.time(from);
  return (
    <>
      {!queue && (
        <Section name="filter">
          <FilterFields draft={draft} />
          <p className="col-span-full text-muted text-xs">{t("settings.startedFrom", { start })}</p>
        </Section>
      )}
      <Section name="retries">
        <TextField draft={draft} name="leaseMs" />
        <TextField draft={draft} name="maxRetries" inputMode="numeric" />
        <ChoiceField draft={draft} name="backoff" choices={["exponential", "linear", "fixed", "levels"]} />
        <TextField draft={draft} name="retryDelayMs" disabled={byLevels} />
        <TextField draft={draft} name="maxRetryDelayMs" disabled={byLevels} />
        <TextField draft={draft} name="jitter" inputMode="decimal" disabled={byLevels} />
        <RetrySpan draft={draft} />
        <ChoiceField draft={draft} name="breaker" choices={["off", "on"]} />
        <TextField draft={draft} name="probeMs" disabled={draft.text("breaker") !== "on"} />
      </Section>
      <Section name="flow">
        <ChoiceField draft={draft} name="paused" choices={["running", "paused"]} />
        <TextField draft={draft} name="ratePerSecond" inputMode="decimal" placeholder={none} />
        <TextField draft={draft} name="maxInFlight" inputMode="numeric" placeholder={none} />
        <TextField draft={draft} name="maxInFlightPerFairKey" inputMode="numeric" placeholder={none} />
      </Section>
      <Section name="limits">
        <TextField draft={draft} name="maxLength" inputMode="numeric" placeholder={none} />
        <ChoiceField draft={draft} name="overflow" choices={["dead-letter", "reject"]} />
        <TextField draft={draft} name="groupTtlMs" placeholder={none} />
        <TextField draft={draft} name="expiresAfterMs" placeholder={t("settings.never")} />
      </Section>
      <Section name="deadLetters">
        <TextField
          draft={draft}
          name="deadLetterTopic"
          hint={
            queue?.deadLetterExchange == null
              ? undefined
              : t("settings.toExchange", { exchange: exchangeName(queue.deadLetterExchange) })
          }
        />
        <TextField draft={draft} name="deadLetterRoutingKey" disabled={!draft.text("deadLetterTopic").trim()} />
        <ChoiceField draft={draft} name="onOrderedDead" choices={["continue", "block"]} />
      </Section>
    </>
  );
}

function Settings({ group, reload }: { group: Group; reload(): Promise<{ data?: Group }> }): ReactNode {
  const format = useFormat();
  const can = useCan();
  const params = { topic: group.topic, group: group.name };
  const write = useWrite("putGroup", { inlineError: true });
  const remove = useWrite("deleteGroup", { inlineError: true });
  const settings = useSettings({
    name: `settings ${group.topic} ${group.name}`,
    saved: group,
    texts: groupTexts(group),
    read: readGroupSettings,
    write,
    put: (body) => write.mutateAsync({ params, body }).then(reload),
  });
  const { draft, changes } = settings;
  const topics = useRead("listNames", {}, { enabled: !!changes.deadLetter, refreshMs: false }).data?.topics;
  const target = topics?.find(({ name }) => name === changes.deadLetter?.topic);
  const targetRead = useRead(
    "getTopic",
    { params: { topic: target?.name ?? "" } },
    { enabled: !!target, refreshMs: false },
  );
  const targetGroups = target ? targetRead.data?.groups : topics && [];
  return (
    <>
      <SettingsPanel
        settings={settings}
        risks={groupRisks(group, changes, format, targetGroups)}
        readOnly={!can("operate", group.topic)}
      >
        <GroupFields draft={draft} group={group} />
      </SettingsPanel>
      {can("operate", group.topic) && (
        <DeletePanel
          kind="group"
          name={group.name}
          counts={group.counts}
          recount={async () => (await reload()).data?.counts}
          remove={(force) => remove.mutateAsync({ params, query: { force } }).then(draft.reset)}
          next={links.topic(group.topic)}
        />
      )}
    </>
  );
}

export function GroupSettingsForm(params: { topic: string; group: string }): ReactNode {
  const query = useRead("getGroup", { params });
  return <Loaded query={query}>{(group) => <Settings group={group} reload={query.refetch} />}</Loaded>;
}
