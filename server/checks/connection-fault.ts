import type { DatabaseHost } from "../../db/hosts/address.ts";

const ER_SECURE_TRANSPORT_REQUIRED = 3159;

/** Puts an error of the driver or the network into words. Any other has its words already. */
export function explainDatabaseFault(host: DatabaseHost, error: Error): Error {
  return "code" in error ? new Error(explainConnectionFault(host, error)) : error;
}

/** Says why a connection failed, and what to do about it. */
export function explainConnectionFault({ label, options }: DatabaseHost, error: unknown): string {
  const { code, message, errno } = error as NodeJS.ErrnoException;
  const url = "GLASSMQ_DATABASE_URL";
  if (errno === ER_SECURE_TRANSPORT_REQUIRED) {
    return `The database at ${label} takes only TLS. Add ssl-mode=VERIFY_IDENTITY to ${url}.`;
  }
  switch (code) {
    case "ECONNREFUSED":
    case "ENOENT":
      return `Cannot connect to the database: nothing listens at ${label}. Start it, or correct the address in ${url}.`;
    case "ENOTFOUND":
    case "EAI_AGAIN":
      return `Cannot connect to the database: the name ${options.host} does not resolve. Correct the host in ${url}.`;
    case "ETIMEDOUT":
    case "PROTOCOL_SEQUENCE_TIMEOUT":
      return `No database answers at ${label}. Check the address in ${url}, and any firewall on the way.`;
    case "ER_ACCESS_DENIED_ERROR":
    case "ER_ACCESS_DENIED_NO_PASSWORD_ERROR":
    case "ER_HOST_NOT_PRIVILEGED":
      return `The database at ${label} denied access to ${options.user}. Correct the user and password in ${url}, or add ssl-mode if it needs TLS.`;
    case "ER_DBACCESS_DENIED_ERROR":
      return (
        `The user ${options.user} may not open or create the database ${options.database} at ${label}. ` +
        `As an administrator, run: GRANT ALL ON \`${options.database}\`.* TO '${options.user}';`
      );
    case "ER_BAD_DB_ERROR":
      return `There is no database ${options.database} at ${label}. Correct its name in ${url}.`;
    case "ER_TABLEACCESS_DENIED_ERROR":
      return `The user ${options.user} lacks a right (${message}). As an administrator, run: GRANT ALL ON \`${options.database}\`.* TO '${options.user}';`;
    case "HANDSHAKE_NO_SSL_SUPPORT":
      return `The database at ${label} offers no TLS. Give it a certificate, or remove the ssl parameters from ${url}.`;
    case "HANDSHAKE_SSL_ERROR":
      return `TLS to ${label} failed (${message.trim()}). Set ssl-ca in ${url} to its authority, and use a host name that its certificate has.`;
    default:
      return `Cannot use the database at ${label} (${message || code}). Check ${url} and the server's log.`;
  }
}
