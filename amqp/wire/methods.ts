import type { FieldTable } from "../../domain/amqp/field-table.ts";

export interface ValueOfType {
  bit: boolean;
  octet: number;
  short: number;
  long: number;
  longlong: number;
  /** A short string that must be UTF-8. */
  name: string;
  shortstr: string;
  longstr: Buffer;
  table: FieldTable;
}

export type FieldType = keyof ValueOfType;

const TUNE = { channelMax: "short", frameMax: "long", heartbeat: "short" } as const;
const CLOSE = { replyCode: "short", replyText: "shortstr", classId: "short", methodId: "short" } as const;
const EXCHANGE = { reserved: "short", exchange: "name" } as const;
const QUEUE = { reserved: "short", queue: "name" } as const;
const OPTIONS = { noWait: "bit", arguments: "table" } as const;
const ROUTE = { exchange: "name", routingKey: "name" } as const;
const LINK = { reserved: "short", destination: "name", source: "name", routingKey: "name", ...OPTIONS } as const;

/** AMQP 0-9-1 with RabbitMQ's additions: each method's class id, method id, and fields in their wire order. */
export const METHODS = {
  "connection.start": [
    10,
    10,
    { major: "octet", minor: "octet", serverProperties: "table", mechanisms: "longstr", locales: "longstr" },
  ],
  "connection.start-ok": [
    10,
    11,
    { clientProperties: "table", mechanism: "shortstr", response: "longstr", locale: "shortstr" },
  ],
  "connection.secure": [10, 20, { challenge: "longstr" }],
  "connection.secure-ok": [10, 21, { response: "longstr" }],
  "connection.tune": [10, 30, TUNE],
  "connection.tune-ok": [10, 31, TUNE],
  "connection.open": [10, 40, { virtualHost: "name", reserved: "shortstr", insist: "bit" }],
  "connection.open-ok": [10, 41, { reserved: "shortstr" }],
  "connection.close": [10, 50, CLOSE],
  "connection.close-ok": [10, 51, {}],
  "connection.blocked": [10, 60, { reason: "shortstr" }],
  "connection.unblocked": [10, 61, {}],
  "connection.update-secret": [10, 70, { newSecret: "longstr", reason: "shortstr" }],
  "connection.update-secret-ok": [10, 71, {}],

  "channel.open": [20, 10, { reserved: "shortstr" }],
  "channel.open-ok": [20, 11, { reserved: "longstr" }],
  "channel.flow": [20, 20, { active: "bit" }],
  "channel.flow-ok": [20, 21, { active: "bit" }],
  "channel.close": [20, 40, CLOSE],
  "channel.close-ok": [20, 41, {}],

  // Of AMQP 0-8. Some PHP clients still send it.
  "access.request": [30, 10, { realm: "shortstr", flags: "octet" }],
  "access.request-ok": [30, 11, { ticket: "short" }],

  "exchange.declare": [
    40,
    10,
    { ...EXCHANGE, type: "shortstr", passive: "bit", durable: "bit", autoDelete: "bit", internal: "bit", ...OPTIONS },
  ],
  "exchange.declare-ok": [40, 11, {}],
  "exchange.delete": [40, 20, { ...EXCHANGE, ifUnused: "bit", noWait: "bit" }],
  "exchange.delete-ok": [40, 21, {}],
  "exchange.bind": [40, 30, LINK],
  "exchange.bind-ok": [40, 31, {}],
  "exchange.unbind": [40, 40, LINK],
  "exchange.unbind-ok": [40, 51, {}],

  "queue.declare": [
    50,
    10,
    { ...QUEUE, passive: "bit", durable: "bit", exclusive: "bit", autoDelete: "bit", ...OPTIONS },
  ],
  "queue.declare-ok": [50, 11, { queue: "name", messageCount: "long", consumerCount: "long" }],
  "queue.bind": [50, 20, { ...QUEUE, ...ROUTE, ...OPTIONS }],
  "queue.bind-ok": [50, 21, {}],
  "queue.purge": [50, 30, { ...QUEUE, noWait: "bit" }],
  "queue.purge-ok": [50, 31, { messageCount: "long" }],
  "queue.delete": [50, 40, { ...QUEUE, ifUnused: "bit", ifEmpty: "bit", noWait: "bit" }],
  "queue.delete-ok": [50, 41, { messageCount: "long" }],
  "queue.unbind": [50, 50, { ...QUEUE, ...ROUTE, arguments: "table" }],
  "queue.unbind-ok": [50, 51, {}],

  "basic.qos": [60, 10, { prefetchSize: "long", prefetchCount: "short", global: "bit" }],
  "basic.qos-ok": [60, 11, {}],
  "basic.consume": [
    60,
    20,
    { ...QUEUE, consumerTag: "name", noLocal: "bit", noAck: "bit", exclusive: "bit", ...OPTIONS },
  ],
  "basic.consume-ok": [60, 21, { consumerTag: "name" }],
  "basic.cancel": [60, 30, { consumerTag: "name", noWait: "bit" }],
  "basic.cancel-ok": [60, 31, { consumerTag: "name" }],
  "basic.publish": [60, 40, { reserved: "short", ...ROUTE, mandatory: "bit", immediate: "bit" }],
  "basic.return": [60, 50, { replyCode: "short", replyText: "shortstr", ...ROUTE }],
  "basic.deliver": [60, 60, { consumerTag: "name", deliveryTag: "longlong", redelivered: "bit", ...ROUTE }],
  "basic.get": [60, 70, { ...QUEUE, noAck: "bit" }],
  "basic.get-ok": [60, 71, { deliveryTag: "longlong", redelivered: "bit", ...ROUTE, messageCount: "long" }],
  "basic.get-empty": [60, 72, { reserved: "shortstr" }],
  "basic.ack": [60, 80, { deliveryTag: "longlong", multiple: "bit" }],
  "basic.reject": [60, 90, { deliveryTag: "longlong", requeue: "bit" }],
  "basic.recover-async": [60, 100, { requeue: "bit" }],
  "basic.recover": [60, 110, { requeue: "bit" }],
  "basic.recover-ok": [60, 111, {}],
  "basic.nack": [60, 120, { deliveryTag: "longlong", multiple: "bit", requeue: "bit" }],

  "confirm.select": [85, 10, { noWait: "bit" }],
  "confirm.select-ok": [85, 11, {}],

  "tx.select": [90, 10, {}],
  "tx.select-ok": [90, 11, {}],
  "tx.commit": [90, 20, {}],
  "tx.commit-ok": [90, 21, {}],
  "tx.rollback": [90, 30, {}],
  "tx.rollback-ok": [90, 31, {}],
} as const satisfies Record<string, readonly [number, number, Record<string, FieldType>]>;

export type MethodName = keyof typeof METHODS;

type TypesOf<Name extends MethodName> = (typeof METHODS)[Name][2];

export type FieldsOf<Name extends MethodName> = {
  -readonly [Field in keyof TypesOf<Name>]: ValueOfType[TypesOf<Name>[Field] & FieldType];
};

export type Method<Names extends MethodName = MethodName> = { [Name in Names]: { name: Name } & FieldsOf<Name> }[Names];
