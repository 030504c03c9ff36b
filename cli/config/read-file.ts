import { z } from "zod";
import { AmqpName, BUILT_IN_EXCHANGES, FreeName, QUEUE_TYPES, type QueueType } from "../../contract/amqp.ts";
import { readScheduleBody, shownMessage } from "../../contract/schedule-rules.ts";
import { Name } from "../../contract/values.ts";
import type { Checker } from "./checker.ts";
import {
  bindingName,
  type FileItem,
  itemKey,
  itemLabel,
  type Kind,
  type Path,
  ruleName,
  type Settings,
} from "./items.ts";
import { argumentsSchema, DefinitionSchema } from "./queue-arguments.ts";
import * as schemas from "./schemas.ts";
import { valueAt } from "./yaml-file.ts";

const NewAmqpName = AmqpName.refine((name) => !name.startsWith("amq."), 'must not start with "amq."');
const ExchangeName = NewAmqpName.refine((name) => !BUILT_IN_EXCHANGES.has(name), "is that of a built-in exchange");
const ARGUMENTS = new Map(QUEUE_TYPES.map((type) => [type, argumentsSchema(type)]));
const TypeArgument = z.object({ "x-queue-type": z.enum(QUEUE_TYPES).optional() });

/** Turns a file into items. Their settings are those that the file gives, without defaults. */
class FileReader {
  readonly items = new Map<string, FileItem>();
  private readonly checker: Checker;

  constructor(checker: Checker) {
    this.checker = checker;
  }

  read(): void {
    const { content } = this.checker.file;
    // As in a Compose file, a key that starts with x- is a place for anchors.
    const isMap = typeof content === "object" && content !== null && !Array.isArray(content);
    const known = isMap
      ? Object.fromEntries(Object.entries(content).filter(([key]) => !key.startsWith("x-")))
      : content;
    // With --prune, a file that was cut short must not stand for "nothing at all".
    if (Object.keys(known ?? {}).length === 0)
      this.checker.refuse([], 'The file has neither "topics" nor "alertRules".');
    else if (this.checker.parse(schemas.FileSchema, [], known)) this.readSections();
  }

  private readSections(): void {
    for (const [name, path] of this.named(["topics"], Name)) this.readTopic(name, path);
    for (const path of this.listed(["alertRules"])) {
      const rule = this.parse(schemas.RuleSchema, path);
      if (rule) this.add("alert rule", null, ruleName(rule), path, rule);
    }
  }

  private readTopic(topic: string, path: Path): void {
    const parsed = this.parse(schemas.TopicSchema, path);
    if (!parsed) return;
    const { groups, schedules, policies, exchanges, queues, bindings, ...settings } = parsed;
    this.add("topic", topic, topic, path, settings);
    const each = (kind: Kind, section: string, names: z.ZodType, read: (at: Path) => Settings | undefined): void => {
      for (const [name, at] of this.named([...path, section], names)) this.add(kind, topic, name, at, read(at));
    };
    each("policy", "policies", FreeName, (at) => this.readPolicy(at));
    each("exchange", "exchanges", ExchangeName, (at) => this.parse(schemas.ExchangeSchema, at));
    each("queue", "queues", NewAmqpName, (at) => this.readQueue(at, settings.defaultQueueType ?? "classic"));
    each("group", "groups", FreeName, (at) => this.parse(schemas.GroupSchema, at));
    each("schedule", "schedules", Name, (at) => this.readSchedule(at));
    for (const at of this.listed([...path, "bindings"])) {
      const binding = this.parse(schemas.BindingSchema, at);
      if (binding) this.add("binding", topic, bindingName(binding), at, binding);
    }
  }

  private readPolicy(path: Path): Settings | undefined {
    const policy = this.parse(schemas.PolicySchema, path);
    const definition = policy && this.parse(DefinitionSchema, [...path, "definition"]);
    return definition && { ...policy, definition };
  }

  /** `x-queue-type` becomes `type`. */
  private readQueue(path: Path, defaultType: QueueType): Settings | undefined {
    const at = [...path, "arguments"];
    const queue = this.parse(schemas.QueueSchema, path);
    const typed = queue && this.parse(TypeArgument, at);
    if (!queue || !typed) return undefined;
    const given = queue.type ?? typed["x-queue-type"];
    if (given !== (typed["x-queue-type"] ?? given))
      return this.checker.refuse([...path, "type"], '"type" and "x-queue-type" differ. Remove one.');
    const lasts = queue.durable && !queue.autoDelete;
    const type = given ?? (lasts ? defaultType : "classic");
    if (!lasts && type !== "classic")
      return this.checker.refuse(path, `A ${type} queue must be durable, and not autoDelete.`);
    const table = this.parse(ARGUMENTS.get(type) as z.ZodType<Settings>, at);
    delete table?.["x-queue-type"];
    return table && { ...queue, type: given, arguments: table };
  }

  private readSchedule(path: Path): Settings | undefined {
    const { checker } = this;
    const schedule = this.parse(schemas.ScheduleSchema, path);
    if (!schedule?.message) return schedule;
    const at = [...path, "message"];
    const fields = Object.entries(schedule.message).map(
      ([field, value]) =>
        `"${field}":${field === "data" ? checker.file.jsonAt([...at, field]) : JSON.stringify(value)}`,
    );
    const messageJson = `{${fields}}`;
    return checker.attempt(at, () => {
      readScheduleBody(`{"message":${messageJson}}`);
      return { ...schedule, message: shownMessage({ messageJson }) };
    });
  }

  /** A name with nothing under it has the default settings. */
  private parse<Schema extends z.ZodType>(schema: Schema, path: Path): z.output<Schema> | undefined {
    return this.checker.parse(schema, path, valueAt(this.checker.file.content, path) ?? {});
  }

  private named(path: Path, names: z.ZodType): [name: string, path: Path][] {
    return Object.keys(valueAt(this.checker.file.content, path) ?? {}).flatMap((name): [string, Path][] => {
      const fault = names.safeParse(name).error?.issues[0]?.message;
      if (fault) this.checker.refuse([...path, name], `The name ${JSON.stringify(name)} ${fault}.`);
      return fault ? [] : [[name, [...path, name]]];
    });
  }

  private listed(path: Path): Path[] {
    return ((valueAt(this.checker.file.content, path) ?? []) as unknown[]).map((_, index) => [...path, index]);
  }

  private add(kind: Kind, topic: string | null, name: string, path: Path, given: Settings | undefined): void {
    if (!given) return;
    const settings = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
    const item = { kind, topic, name, settings, path };
    if (this.items.has(itemKey(item)) && kind !== "binding")
      this.checker.refuse(path, `The ${itemLabel(item)} is given twice. Remove one.`);
    this.items.set(itemKey(item), item);
  }
}

/** By `itemKey`. What is wrong goes to the checker. */
export function readItems(checker: Checker): Map<string, FileItem> {
  const reader = new FileReader(checker);
  if (checker.file.faults.length === 0) reader.read();
  return reader.items;
}
