import { readFileSync } from "node:fs";
import net from "node:net";
import type { ConnectionOptions, SslOptions } from "mysql2";

export interface DatabaseHost {
  /** For messages: a host and port, or a socket. Never holds a password. */
  label: string;
  options: ConnectionOptions;
}

export interface DatabaseAddress {
  hosts: [DatabaseHost, ...DatabaseHost[]];
  database: string;
}

const PARAMETERS = ["socketPath", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key"];
const SSL_MODES = ["DISABLED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"];

/** The last `@` before the parameters ends the password, so one that holds `@`, `/`, `?` or `#` works as typed. */
const URL_PARTS = new RegExp(
  `^(?:mysql|mariadb)://(?:(?<account>(?:(?![?&](?:${PARAMETERS.join("|")})=).)*)@)?` +
    "(?<hosts>[^/?]*)(?:/(?<database>[^?]*))?(?:\\?(?<query>.*))?$",
  "is",
);
const HOST_PARTS = /^(?:\[(?<ipv6>[\da-f:.]+)\]|(?<name>[^\s:[\]]+))(?::(?<port>\d{1,5}))?$/i;

/** Reads `mysql://user:password@host:port,host:port/database?parameters`. No error quotes the password. */
export function parseDatabaseUrl(url: string): DatabaseAddress {
  const parts = URL_PARTS.exec(url.trim())?.groups;
  if (parts === undefined) refuse("must look like mysql://user:password@host:3306/glassmq");
  const [user = "", ...password] = (parts.account ?? "").split(":").map(decode);
  const parameters = new URLSearchParams(parts.query);
  const unknown = [...parameters.keys()].find((name) => !PARAMETERS.includes(name));
  if (unknown !== undefined) refuse(`has the unknown parameter "${unknown}"; it takes ${PARAMETERS.join(", ")}`);

  const database = decode(parts.database ?? "") || "glassmq";
  const common = {
    user: user || "root",
    password: password.join(":"),
    database,
    ssl: tlsOptions(parameters),
    // Without TLS, MySQL 8 takes a password only under its RSA key. Asking it for that key trusts the network as far
    // as the unverified TLS that MySQL's own client uses by default.
    allowPublicKeyRetrieval: true,
  };
  const socketPath = parameters.get("socketPath");
  if (socketPath) {
    return { database, hosts: [{ label: socketPath, options: { ...common, socketPath } }] };
  }
  const hosts = (parts.hosts ?? "").split(",").map((host) => parseHost(host.trim(), common));
  return { database, hosts: hosts as DatabaseAddress["hosts"] };
}

function parseHost(text: string, common: ConnectionOptions): DatabaseHost {
  const parts = HOST_PARTS.exec(text)?.groups;
  const host = parts?.ipv6 ?? parts?.name;
  const port = Number(parts?.port ?? 3306);
  if (host === undefined || port < 1 || port > 65_535) {
    refuse("needs each host as name, name:port or [IPv6]:port, after user:password@");
  }
  // The driver names no host to TLS when it dials an IP address, and Node.js then checks the certificate for
  // "localhost". Node.js falls back on the socket's `_host` first.
  const stream = (): net.Socket =>
    Object.assign(net.connect({ host, port, noDelay: true, keepAlive: true }), { _host: host });
  return { label: `${parts?.ipv6 ? `[${host}]` : host}:${port}`, options: { ...common, host, port, stream } };
}

function tlsOptions(parameters: URLSearchParams): SslOptions | undefined {
  const [ca, cert, key] = ["ssl-ca", "ssl-cert", "ssl-key"].map((name) => readPem(name, parameters.get(name)));
  const mode = parameters.get("ssl-mode")?.toUpperCase() ?? (ca || cert ? "VERIFY_IDENTITY" : "DISABLED");
  if (!SSL_MODES.includes(mode)) refuse(`needs ssl-mode to be one of ${SSL_MODES.join(", ")}`);
  if (mode === "DISABLED") return undefined;
  return { ca, cert, key, rejectUnauthorized: mode !== "REQUIRED" || !!ca, verifyIdentity: mode === "VERIFY_IDENTITY" };
}

function readPem(parameter: string, file: string | null): Buffer | undefined {
  try {
    return file === null ? undefined : readFileSync(file);
  } catch (error) {
    refuse(`names ${file} as ${parameter}, which cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    refuse("has a % that starts no escape; write it as %25");
  }
}

function refuse(fault: string): never {
  throw new Error(`The database URL ${fault}.`);
}
