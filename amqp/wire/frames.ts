export const PROTOCOL_HEADER = Buffer.from("AMQP\x00\x00\x09\x01", "latin1");
/** That of 0-9, which Perl's clients send. As in RabbitMQ, it stands for 0-9-1. */
export const OLD_PROTOCOL_HEADER = Buffer.from("AMQP\x01\x01\x00\x09", "latin1");

export const FRAME_TYPE = { method: 1, header: 2, body: 3, heartbeat: 8 } as const;

/** The type, the channel and the size of the payload. */
export const FRAME_HEAD_BYTES = 7;
export const FRAME_END = 0xce;
export const FRAME_OVERHEAD = FRAME_HEAD_BYTES + 1;

/** The only class whose methods carry a message. */
export const BASIC_CLASS = 60;

export interface Content {
  /** In their wire form, flag word included. */
  properties: Buffer;
  body: Buffer;
}
