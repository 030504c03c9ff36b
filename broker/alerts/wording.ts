import { randomUUID } from "node:crypto";
import type { NoticeLanguage, RuleKind } from "../../contract/alert-kinds.ts";
import type { Incident } from "../../contract/alerts.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import type { ChannelRow } from "../../db/alerts/channels.ts";
import type { IncidentRow } from "../../db/alerts/incidents.ts";
import type { NoticeRow } from "../../db/alerts/notices.ts";
import { PLAIN_FORMATS, reasonSentence } from "../releases/reason-sentence.ts";
import { PHRASES } from "./phrases.ts";
import { inline } from "./senders/plain-text.ts";
import type { Wording } from "./senders/sender.ts";

const CAUSE_BYTES = 300;
const GROUP_NAME_BYTES = 512;
const RELEASE_NAME_BYTES = 100;

function amount(language: NoticeLanguage, kind: RuleKind, value: number): string {
  if (kind === "oldest_wait") return PLAIN_FORMATS[language].duration(value);
  const isShare = kind === "failure_rate" || kind === "release_regressed";
  return value.toLocaleString(language, { style: isShare ? "percent" : "decimal", maximumFractionDigits: 1 });
}

function pageOf({ kind, topic, group, evidence }: IncidentRow): string {
  if (evidence.release) return `/releases/${evidence.release.id}`;
  if (evidence.forwarded) return `/messages?${new URLSearchParams({ topic, group, state: "dead", archived: "any" })}`;
  if (kind === "dead_letters") return `/dead-letters?${new URLSearchParams({ topic, group })}`;
  return `/topics/${encodeURIComponent(topic)}/groups/${encodeURIComponent(group)}`;
}

function summaryOf({ kind, evidence }: IncidentRow, language: NoticeLanguage): string {
  const phrases = PHRASES[language];
  const { reason, held } = evidence;
  const release = inline(evidence.release?.name ?? "", RELEASE_NAME_BYTES);
  if (held) return phrases.held;
  if (reason && reason.kind !== "failures") {
    const error = reason.error && { title: inline(reason.error.title, CAUSE_BYTES) };
    return phrases.worseSince(release, reasonSentence({ ...reason, error }, language));
  }
  return phrases.summaries[kind]({
    value: amount(language, kind, reason?.rate ?? evidence.value),
    threshold: amount(language, kind, evidence.threshold ?? 0),
    release,
    before: amount(language, kind, reason?.rateBefore ?? evidence.release?.failureRateBefore ?? 0),
  });
}

export function presentIncident(row: IncidentRow, language: NoticeLanguage, publicUrl: string): Incident {
  const { kind, topic, group, evidence } = row;
  return {
    id: String(row.id),
    kind,
    topic,
    group,
    state: row.state === "cleared" ? "cleared" : "firing",
    since: isoTime(row.since),
    clearedAt: isoTimeOrNull(row.clearedAt),
    summary: summaryOf(row, language),
    ...evidence,
    link: publicUrl + pageOf(row),
  };
}

/** Every title has the word GlassMQ, for chat bots that take only messages with a keyword. */
export function wordNotice(notice: NoticeRow, language: NoticeLanguage, publicUrl: string): Wording {
  const phrases = PHRASES[language];
  const incident = presentIncident(notice.incident, language, publicUrl);
  const { state, kind, topic, group, summary, cause, link, closedBecause } = incident;
  const { since, clearedAt } = notice.incident;
  return {
    id: `notice_${notice.createdAt}_${notice.id}`,
    title: `[GlassMQ] ${phrases[closedBecause ? "closed" : state]}: ${phrases.names[kind]} · ${topic} / ${inline(group, GROUP_NAME_BYTES)}`,
    lines:
      clearedAt === null
        ? [summary, ...(cause ? [phrases.cause(inline(cause, CAUSE_BYTES))] : [])]
        : [
            closedBecause
              ? phrases.closings[closedBecause]
              : phrases.lasted(PLAIN_FORMATS[language].duration(clearedAt - since)),
          ],
    link,
    incident,
  };
}

export function wordTest({ name, language }: ChannelRow, publicUrl: string): Wording {
  const { testTitle, test } = PHRASES[language];
  const link = `${publicUrl}/admin`;
  return { id: `test_${randomUUID()}`, title: `[GlassMQ] ${testTitle}`, lines: [test(name)], link, incident: null };
}
