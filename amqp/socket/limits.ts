import { SECOND_MS } from "../../contract/limits.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

/** What bounds the time and the memory that clients can take. docs/amqp.md lists them. */
export const AMQP_LIMITS = {
  connections: 10_000,
  handshakeMs: 10 * SECOND_MS,
  /** How long a client gets to answer `connection.close`. */
  closeMs: 3 * SECOND_MS,
  /** The longest that a lost connection holds up logins to its virtual host. */
  clearUpMs: 2 * SECOND_MS,
  heartbeatSeconds: 60,
  channelMax: 2047,
  frameMin: 4096,
  frameMax: 128 * KIB,
  frameMaxBeforeLogin: 8 * KIB,
  consumersPerConnection: 10_000,
  unackedPerConnection: 250_000,

  /** What a message or a method counts for beside its bytes, so that small ones are bounded too. */
  overheadBytes: 512,
  batchBytes: 2 * MIB,
  /** Received whole and not yet stored. Above it, the socket is not read. */
  backlogBytes: { connection: 4 * MIB, node: 48 * MIB },
  /** A backlog that has not shrunk for this long is announced with `connection.blocked`. */
  stalledMs: 2 * SECOND_MS,
  /** Written and not yet taken by the client. Above it, deliveries wait. */
  unsentBytes: { connection: MIB, node: 32 * MIB },
  /** What only the client can end: unfinished bodies, open transactions, and answers that it does not read. */
  heldBytes: { connection: 32 * MIB, node: 128 * MIB },
} as const;
