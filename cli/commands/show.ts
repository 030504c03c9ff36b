import type { Command } from "commander";
import type { HistoryEvent, TracedDelivery, TracedMessage, Waiting } from "../../contract/look/deliveries.ts";
import { lookRoutes } from "../../contract/routes/look.ts";
import { BrokerApi, type BrokerFlags, brokerCommand } from "../broker-api.ts";
import { digestOf } from "../filter-flags.ts";
import { count, counted, oneLine, report, table } from "../output.ts";

const MOST_LISTED = 20;

export function showCommand(): Command {
  return brokerCommand("show")
    .description("Show a message, with what happened to it in each group.")
    .argument("<id>", "a message's id, or its key")
    .action(async (term: string, flags: BrokerFlags) => {
      const api = new BrokerApi(flags);
      const message = await api.call(lookRoutes.getMessage, { params: { id: await findId(api, term) }, query: {} });
      report(flags, message, describeMessage(message));
    });
}

async function findId(api: BrokerApi, q: string): Promise<string> {
  const { term, messages, oldestMessageAt } = await api.call(lookRoutes.search, { query: { q } });
  const found = messages.find(({ matchedBy }) => matchedBy === "id") ?? (messages.length === 1 && messages[0]);
  if (found) return found.id;
  if (messages.length === 0) {
    const reach = oldestMessageAt ? ` The oldest message that is kept is from ${oldestMessageAt}.` : "";
    throw new Error(`No message has the id or key "${term}".${reach}`);
  }
  const rows = messages.slice(0, MOST_LISTED).map(({ id, topic, publishedAt }) => ["", id, topic, publishedAt]);
  throw new Error(`Several messages have the key "${term}". Give one's id:\n${table(rows)}`);
}

function describeMessage(message: TracedMessage): string {
  const {
    id,
    topic,
    key,
    routingKey,
    orderKey,
    dedupKey,
    priority,
    fairKey,
    contentType,
    publishedAt,
    headers = {},
  } = message;
  const fields = Object.entries({
    id,
    topic,
    publishedAt,
    key,
    routingKey,
    orderKey,
    dedupKey,
    priority: priority?.toString(),
    fairKey,
    contentType,
  });
  const rows = [...fields, ...Object.entries(headers).map(([name, value]) => [`header ${name}`, value])];
  const missed = message.notReached.map(({ group, reason }) => `${group} (${reason})`).join(", ");
  return [
    table(rows.filter((row): row is string[] => row[1] !== undefined)),
    message.data ?? `(${counted(message.size, "byte")}${message.bodyOmitted ? ", not shown" : "; see --json"})`,
    ...message.deliveries.map(describeDelivery),
    ...(message.deliveries.length === 0 ? ["It reached no group."] : []),
    ...(missed ? [`Not delivered to: ${missed}`] : []),
  ].join("\n\n");
}

function describeDelivery(delivery: TracedDelivery): string {
  const {
    group,
    state,
    deadReason,
    archived,
    waiting,
    history,
    omittedAttempts,
    fingerprint,
    resultText,
    progressText,
  } = delivery;
  const notes = [deadReason, archived && "archived", waiting && whyWaiting(waiting)].filter(Boolean).join(", ");
  const lines = [`${group}: ${state}${notes && ` (${notes})`}`, table(history.map(eventRow))];
  if (omittedAttempts > 0) lines.push(`  ${counted(omittedAttempts, "attempt")} in between are not kept.`);
  if (progressText && !resultText) lines.push(`  Progress: ${progressText}`);
  if (resultText) lines.push(`  Result: ${resultText}`);
  if (fingerprint && state !== "succeeded") {
    const error = history.findLast((event) => event.fingerprint === fingerprint)?.error;
    lines.push(`  Others with this cause: --error ${fingerprint}`);
    if (error) lines.push(`  Others with exactly this text: --error-digest ${digestOf(error)}`);
  }
  return lines.join("\n");
}

function eventRow({ at, event, attempt, consumer, by, durationMs, error }: HistoryEvent): string[] {
  const took = durationMs == null ? "" : `${count(durationMs)} ms`;
  return ["", at, event, attempt ? `#${attempt}` : "", by ?? consumer ?? "", took, oneLine(error ?? "")];
}

function whyWaiting(waiting: Waiting): string {
  switch (waiting.reason) {
    case "not_due":
      return `due at ${waiting.until}`;
    case "order_key":
      return `behind order key ${waiting.orderKey}`;
    case "breaker":
      return `held by the breaker since ${waiting.since}`;
    case "consumer_pause":
      return `paused by a consumer until ${waiting.until}`;
    case "priority":
      return `behind ${count(waiting.higher)} of a higher priority`;
    case "fair_key":
      return `sharing the group with ${counted(waiting.otherKeys, "other fair key")}`;
    case "max_in_flight_per_fair_key":
      return `fair key ${waiting.fairKey} is at its limit of ${count(waiting.maxInFlight)} in flight`;
    case "in_line":
      return `one of ${count(waiting.pending)} pending`;
    default:
      return waiting.reason.replaceAll("_", " ");
  }
}
