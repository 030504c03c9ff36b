import { Command } from "commander";
import { expect, test } from "vitest";
import { addSettings, readSettings } from "../../server/settings.ts";

const read = (args: string[], env: Record<string, string> = {}) =>
  readSettings(addSettings(new Command()).parse(args, { from: "user" }).opts(), env);

test("with nothing set, the broker is local, has a private database and has no token", () => {
  expect(read([])).toMatchObject({
    host: "127.0.0.1",
    port: 8080,
    dataDir: "./glassmq-data",
    databaseUrl: undefined,
    token: undefined,
    autoCreate: true,
    console: true,
    maxBodyBytes: 1_048_576,
    trustProxy: 0,
  });
});

const KEY = "k".repeat(32);

const EXAMPLES = [
  ["databaseUrl", "--database-url", "GLASSMQ_DATABASE_URL", "mysql://db/q", "mysql://db/q"],
  ["dataDir", "--data-dir", "GLASSMQ_DATA_DIR", "/srv/队列 data", "/srv/队列 data"],
  ["databaseProgram", "--database-program", "GLASSMQ_DATABASE_PROGRAM", "/opt/mysqld", "/opt/mysqld"],
  ["host", "--host", "GLASSMQ_HOST", "::", "::"],
  ["port", "--port", "GLASSMQ_PORT", "9000", 9000],
  ["amqpPort", "--amqp-port", "GLASSMQ_AMQP_PORT", "5672", 5672],
  ["amqpTlsCert", "--amqp-tls-cert", "GLASSMQ_AMQP_TLS_CERT", "/etc/cert.pem", "/etc/cert.pem"],
  ["amqpTlsKey", "--amqp-tls-key", "GLASSMQ_AMQP_TLS_KEY", "/etc/key.pem", "/etc/key.pem"],
  ["token", "--token", "GLASSMQ_TOKEN", "s3cret", "s3cret"],
  ["adminPassword", "--admin-password", "GLASSMQ_ADMIN_PASSWORD", " two words ", " two words "],
  ["secretKey", "--secret-key", "GLASSMQ_SECRET_KEY", ` ${KEY}`, KEY],
  ["oldSecretKey", "--old-secret-key", "GLASSMQ_OLD_SECRET_KEY", KEY, KEY],
  ["publicUrl", "--public-url", "GLASSMQ_PUBLIC_URL", "https://Queue.example.com:443/", "https://queue.example.com"],
  ["trustProxy", "--trust-proxy", "GLASSMQ_TRUST_PROXY", "true", 1],
  ["autoCreate", "--auto-create", "GLASSMQ_AUTO_CREATE", "False", false],
  ["poolSize", "--pool-size", "GLASSMQ_POOL_SIZE", "4", 4],
  ["maxBodyBytes", "--max-body-bytes", "GLASSMQ_MAX_BODY_BYTES", "4194304", 4_194_304],
  ["logLevel", "--log-level", "GLASSMQ_LOG_LEVEL", "WARN", "warn"],
  ["console", "--console", "GLASSMQ_CONSOLE", "0", false],
  ["requireDurability", "--require-durability", "GLASSMQ_REQUIRE_DURABILITY", "no", false],
  ["dev", "--dev", "GLASSMQ_DEV", "true", true],
  ["oidcIssuer", "--oidc-issuer", "GLASSMQ_OIDC_ISSUER", "https://id.example.com/", "https://id.example.com/"],
  ["oidcClientId", "--oidc-client-id", "GLASSMQ_OIDC_CLIENT_ID", "mq", "mq"],
  ["oidcClientSecret", "--oidc-client-secret", "GLASSMQ_OIDC_CLIENT_SECRET", "s3cret", "s3cret"],
  ["oidcScopes", "--oidc-scopes", "GLASSMQ_OIDC_SCOPES", "openid groups", "openid groups"],
  ["oidcNameClaim", "--oidc-name-claim", "GLASSMQ_OIDC_NAME_CLAIM", "email", "email"],
  ["oidcRoleClaim", "--oidc-role-claim", "GLASSMQ_OIDC_ROLE_CLAIM", "roles", "roles"],
  ["oidcAdmins", "--oidc-admins", "GLASSMQ_OIDC_ADMINS", "a, b", ["a", "b"]],
  ["oidcOperators", "--oidc-operators", "GLASSMQ_OIDC_OPERATORS", "a", ["a"]],
  ["oidcViewers", "--oidc-viewers", "GLASSMQ_OIDC_VIEWERS", "*", ["*"]],
  ["oidcSessionMinutes", "--oidc-session-minutes", "GLASSMQ_OIDC_SESSION_MINUTES", "480", 480],
] as const;

test("every setting has a flag, a variable and a line in the help", () => {
  expect(EXAMPLES.map(([key]) => key)).toEqual(Object.keys(read([])));
  const help = addSettings(new Command()).helpInformation();
  for (const [key, flag, variable, text, value] of EXAMPLES) {
    expect(read([flag, text])[key], flag).toEqual(value);
    expect(read([], { [variable]: text })[key], variable).toEqual(value);
    expect(help).toContain(flag);
    expect(help).toContain(variable);
  }
});

test("a flag wins over its variable, and a switch needs no value", () => {
  const env = { GLASSMQ_PORT: "1", GLASSMQ_AUTO_CREATE: "false", GLASSMQ_CONSOLE: "true" };
  expect(read(["--port", "2", "--auto-create", "--no-console"], env)).toMatchObject({
    port: 2,
    autoCreate: true,
    console: false,
  });
});

test("an empty variable is left out, and a line ending is no part of a value", () => {
  const env = { GLASSMQ_DATABASE_URL: "", GLASSMQ_PORT: "9000\r", GLASSMQ_TOKEN: "abc\n" };
  expect(read([], env)).toMatchObject({ databaseUrl: undefined, port: 9000, token: "abc" });
});

test.each([
  ["GLASSMQ_PORT", "80a", "from 0 to 65535"],
  ["GLASSMQ_PORT", "65536", "from 0 to 65535"],
  ["GLASSMQ_POOL_SIZE", "0", "from 1 to"],
  ["GLASSMQ_MAX_BODY_BYTES", "4194305", "to 4194304"],
  ["GLASSMQ_AUTO_CREATE", "maybe", "true or false"],
  ["GLASSMQ_PUBLIC_URL", "queue.example.com", "such as https://"],
  ["GLASSMQ_PUBLIC_URL", "https://example.com/queue", "no path"],
  ["GLASSMQ_TOKEN", "two words", "without spaces"],
  ["GLASSMQ_TRUST_PROXY", "10.0.0.1", "number of proxies"],
])("%s=%s is refused by name", (variable, value, cure) => {
  expect(() => read([], { [variable]: value })).toThrow(new RegExp(`^${variable} must .*${cure}`));
});

test.each([
  ["GLASSMQ_PORT", '"8080"'],
  ["GLASSMQ_PUBLIC_URL", "'https://queue.example.com'\r"],
])("%s that is refused for its quotes says so", (variable, value) => {
  expect(() => read([], { [variable]: value })).toThrow("It has quotes around it");
});
