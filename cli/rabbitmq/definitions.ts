import { z } from "zod";
import { withExactNumbers } from "./exact-numbers.ts";

/** Erlang writes an empty table as an empty list. */
const Table = z.preprocess(
  (value) => (value == null || (Array.isArray(value) && value.length === 0) ? {} : value),
  z.record(z.string(), z.unknown()),
);

/** The export of one virtual host does not name it. */
const InHost = z.object({ vhost: z.string().optional() });
const Named = InHost.extend({ name: z.string() });
const Declared = Named.extend({
  durable: z.boolean().default(true),
  auto_delete: z.boolean().default(false),
  arguments: Table,
});
const DefaultType = z.object({ default_queue_type: z.string().nullish() });

function section<Item extends z.ZodType>(item: Item): z.ZodDefault<z.ZodArray<Item>> {
  return z.array(item).default([]);
}

const Definitions = z.object({
  original_vhost_name: z.string().optional(),
  metadata: DefaultType.nullish(),
  vhosts: section(DefaultType.extend({ name: z.string(), metadata: DefaultType.nullish() })),
  users: section(z.object({ name: z.string() })),
  topic_permissions: section(InHost.extend({ user: z.string(), exchange: z.string() })),
  parameters: section(Named.extend({ component: z.string() })),
  global_parameters: section(z.object({ name: z.string() })),
  policies: section(
    Named.extend({
      pattern: z.string(),
      "apply-to": z.string().default("all"),
      priority: z.number().default(0),
      definition: Table,
    }),
  ),
  exchanges: section(Declared.extend({ type: z.string(), internal: z.boolean().default(false) })),
  queues: section(Declared.extend({ type: z.string().optional() })),
  bindings: section(
    InHost.extend({
      source: z.string(),
      destination: z.string(),
      destination_type: z.enum(["queue", "exchange"]),
      routing_key: z.string().default(""),
      arguments: Table,
    }),
  ),
});

export type Definitions = z.output<typeof Definitions>;

const HOW_TO_EXPORT = "Make it with: rabbitmqctl export_definitions definitions.json";

function parseJson(bytes: Uint8Array): unknown {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("The file is not UTF-8. Save it as UTF-8.");
  }
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`The file is not JSON: ${(error as Error).message}. ${HOW_TO_EXPORT}`);
  }
  return JSON.parse(withExactNumbers(text));
}

/** Reads what RabbitMQ's management page or `rabbitmqctl` exports, for a whole broker or for one virtual host. */
export function readDefinitions(bytes: Uint8Array): Definitions {
  const json = parseJson(bytes);
  const sections = ["vhosts", "exchanges", "queues", "bindings", "policies"];
  if (typeof json !== "object" || json === null || !sections.some((name) => name in json)) {
    throw new Error(`The file has none of ${sections.join(", ")}, so it is not RabbitMQ's export. ${HOW_TO_EXPORT}`);
  }
  const { data, error } = Definitions.safeParse(json);
  if (data) return data;
  const faults = error.issues.slice(0, 10).map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`);
  throw new Error(`Nothing was imported. The file differs from RabbitMQ's export:\n${faults.join("\n")}`);
}
