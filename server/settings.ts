import { type Command, Option } from "commander";
import { z } from "zod";
import { LIMITS } from "../contract/limits.ts";
import { OIDC_SETTINGS } from "./oidc-settings.ts";
import { onOrOff, type Setting, text, wholeNumber } from "./setting.ts";
import { StartupError } from "./startup-error.ts";

const publicUrl = z
  .url({ protocol: /^https?$/, error: "must be an address such as https://queue.example.com", abort: true })
  .transform((address) => new URL(address))
  .refine((url) => url.href === `${url.origin}/`, "must be a host name of its own, with no path, query or password")
  .transform((url) => url.origin);

const secretKey = text.trim().min(32, "must have at least 32 characters; make one with: openssl rand -base64 32");

const SETTINGS = {
  databaseUrl: {
    name: "database-url",
    value: "url",
    help: "mysql://user:password@host:3306/glassmq, with several hosts split by commas; without it a private MariaDB runs",
    schema: text.optional(),
  },
  dataDir: {
    name: "data-dir",
    value: "folder",
    help: "where the private database keeps its files",
    default: "./glassmq-data",
    schema: text,
  },
  databaseProgram: {
    name: "database-program",
    value: "path",
    help: "the mariadbd or mysqld that runs as the private database; found or downloaded if left out",
    schema: text.optional(),
  },
  host: { name: "host", value: "address", help: "the address to listen on", default: "127.0.0.1", schema: text },
  port: {
    name: "port",
    value: "number",
    help: "the port of the API and the console; 0 picks a free one",
    default: "8080",
    schema: wholeNumber(0, 65_535),
  },
  amqpPort: {
    name: "amqp-port",
    value: "number",
    help: "the port for RabbitMQ clients, usually 5672; without it AMQP is off",
    schema: wholeNumber(0, 65_535).optional(),
  },
  amqpTlsCert: {
    name: "amqp-tls-cert",
    value: "file",
    help: "a PEM certificate with its chain, which makes the AMQP port speak TLS",
    schema: text.optional(),
  },
  amqpTlsKey: { name: "amqp-tls-key", value: "file", help: "the PEM key of that certificate", schema: text.optional() },
  token: {
    name: "token",
    value: "token",
    help: "an admin API token; without it one is generated on the first start",
    schema: text.regex(/^[\x21-\x7e]+$/, "must be ASCII without spaces, as it travels in a header").optional(),
  },
  adminPassword: {
    name: "admin-password",
    value: "password",
    help: "the first password of the console user admin; generated if left out",
    schema: text.optional(),
  },
  secretKey: {
    name: "secret-key",
    value: "key",
    help: "encrypts the secrets of alert channels in the database",
    schema: secretKey.optional(),
  },
  oldSecretKey: {
    name: "old-secret-key",
    value: "key",
    help: "the former secret key, which still decrypts",
    schema: secretKey.optional(),
  },
  publicUrl: {
    name: "public-url",
    value: "url",
    help: "the address that users reach behind a proxy, for links and cookies; else from host and port",
    schema: publicUrl.optional(),
  },
  trustProxy: {
    name: "trust-proxy",
    value: "count",
    help: "how many proxies stand in front and add to X-Forwarded-For",
    default: "0",
    schema: z.union([wholeNumber(0, 16), onOrOff.transform(Number)], "must be a number of proxies, from 0 to 16"),
  },
  autoCreate: {
    name: "auto-create",
    help: "whether publish and pull create an unknown topic or group",
    default: "true",
    schema: onOrOff,
  },
  poolSize: {
    name: "pool-size",
    value: "number",
    help: "database connections",
    default: "16",
    schema: wholeNumber(1, 1000),
  },
  maxBodyBytes: {
    name: "max-body-bytes",
    value: "bytes",
    help: `the largest body of a message, up to ${LIMITS.raisedBodyBytes}`,
    default: String(LIMITS.bodyBytes),
    schema: wholeNumber(1, LIMITS.raisedBodyBytes),
  },
  logLevel: {
    name: "log-level",
    value: "level",
    help: "debug, info, warn, error or silent",
    default: "info",
    schema: text
      .toLowerCase()
      .pipe(z.enum(["debug", "info", "warn", "error", "silent"], "must be debug, info, warn, error or silent")),
  },
  console: { name: "console", help: "whether this node serves the console", default: "true", schema: onOrOff },
  requireDurability: {
    name: "require-durability",
    help: "whether to refuse a database that confirms commits before they are on disk",
    default: "true",
    schema: onOrOff,
  },
  dev: {
    name: "dev",
    help: "compile the console as its source changes (in a clone of the repository)",
    default: "false",
    schema: onOrOff,
  },
  ...OIDC_SETTINGS,
} as const satisfies Record<string, Setting>;

type SettingKey = keyof typeof SETTINGS;

export type Settings = { -readonly [Key in SettingKey]: z.output<(typeof SETTINGS)[Key]["schema"]> };

const KEYS = Object.keys(SETTINGS) as SettingKey[];

/** What a command needs to reach the database itself. */
export const DATABASE_SETTINGS: SettingKey[] = ["databaseUrl", "dataDir", "databaseProgram"];

/** Gives the command a flag for each setting, or for those named. */
export function addSettings(command: Command, keys: SettingKey[] = KEYS): Command {
  for (const setting of keys.map((key): Setting => SETTINGS[key])) {
    const value = setting.value === undefined ? "[true|false]" : `<${setting.value}>`;
    const notes = [variableOf(setting), ...(setting.default === undefined ? [] : [`default ${setting.default}`])];
    command.option(`--${setting.name} ${value}`, `${setting.help} (${notes.join(", ")})`);
    if (setting.value === undefined) command.addOption(new Option(`--no-${setting.name}`).hideHelp());
  }
  return command;
}

const QUOTED = /^(["']).*\1$/s;

/** A flag wins over its variable. An empty value, as Compose passes for an unset one, counts as left out. */
export function readSettings(flags: Record<string, unknown>, env: Partial<NodeJS.ProcessEnv> = process.env): Settings {
  const entries = KEYS.map((key) => {
    const setting: Setting = SETTINGS[key];
    const source = flags[key] === undefined ? variableOf(setting) : `--${setting.name}`;
    const given = String(flags[key] ?? env[source] ?? "");
    // Files of variables saved on Windows leave a carriage return, and secret files a line feed.
    const parsed = setting.schema.safeParse(given.replace(/[\r\n]+$/, "") || setting.default);
    const hint = QUOTED.test(given.trim()) ? " It has quotes around it, which count as part of its value." : "";
    if (!parsed.success) throw new StartupError(`${source} ${parsed.error.issues[0]?.message}.${hint}`);
    return [key, parsed.data];
  });
  return Object.fromEntries(entries) as Settings;
}

/** The variables whose values stand between a pair of quotes. */
export function quotedVariables(settings: Settings): string[] {
  return KEYS.filter((key) => QUOTED.test(String(settings[key]))).map((key) => variableOf(SETTINGS[key]));
}

function variableOf(setting: Setting): string {
  return `GLASSMQ_${setting.name.toUpperCase().replaceAll("-", "_")}`;
}
