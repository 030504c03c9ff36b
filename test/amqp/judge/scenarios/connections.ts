import { PROTOCOL_HEADER } from "../../../../amqp/wire/frames.ts";
import { ByteWriter } from "../../../../domain/amqp/byte-writer.ts";
import { writeTable } from "../../../../domain/amqp/field-table.ts";
import { type RawClient, table } from "../../raw-client.ts";
import type { Run, Scenario } from "../run.ts";

const header = (classId: number, size: number) => [0, classId, 0, 0, 0, 0, 0, 0, 0, 0, 0, size, 0, 0];
const isClose = ({ name }: { name: string }) => name.endsWith(".close");

/** Notes how the server ends a connection on which this was done to channel 1. */
async function misbehave(run: Run, act: (client: RawClient) => void) {
  const client = run.rawClient();
  await client.logIn(run.login);
  await client.call(1, "channel.open");
  act(client);
  run.note(await client.next(1, isClose));
}

export const connections: Record<string, Scenario> = {
  async "a login is refused for a wrong password or virtual host"(run) {
    run.note(await run.rawClient().logIn({ ...run.login, password: "wrong" }));
    run.note(
      await run.rawClient().logIn({ ...run.login, password: "wrong" }, { start: { clientProperties: table() } }),
    );
    run.note(await run.rawClient().logIn({ ...run.login, virtualHost: "/missing" }));
  },

  async "AMQPLAIN logs in"(run) {
    const writer = new ByteWriter();
    writeTable(writer, table({ LOGIN: run.login.username, PASSWORD: run.login.password }));
    const start = { mechanism: "AMQPLAIN", response: writer.take().subarray(4) };
    run.note(await run.rawClient().logIn(run.login, { start }));
  },

  async "the protocol header of 0-9 is taken for that of 0-9-1"(run) {
    const client = run.rawClient();
    client.socket.write(Buffer.from([...Buffer.from("AMQP"), 1, 1, 0, 9]));
    const { name, major, minor } = await client.next(0);
    run.lines.push(`${name} ${major}-${minor}`);
  },

  async "a client need not wait for the answers to its login"(run) {
    const reader = await run.channel();
    await reader.declare("q");
    const { username, virtualHost } = run.login;
    for (const password of ["wrong", run.login.password]) {
      const client = run.rawClient();
      client.socket.write(PROTOCOL_HEADER);
      await client.next(0);
      client.send(0, "connection.start-ok", {
        mechanism: "PLAIN",
        response: Buffer.from(`\0${username}\0${password}`),
      });
      client.send(0, "connection.tune-ok", { channelMax: 10, frameMax: 131_072 });
      client.send(0, "connection.open", { virtualHost });
      client.send(1, "channel.open");
      client.publish(1, { routingKey: "q" }, Buffer.alloc(200_000));
      client.send(1, "basic.qos");
      run.note(await client.next(1, ({ name }) => name !== "channel.open-ok"));
    }
    await run.settle();
    await reader.check("q");
  },

  async "limits above the server's offer are refused"(run) {
    for (const tune of [{ frameMax: 1 << 20 }, { channelMax: 5000 }]) {
      const { name } = await run.rawClient().logIn(run.login, { tune });
      run.lines.push(name === "connection.open-ok" ? "accepted" : "refused");
    }
  },

  async "no more channels open than were agreed"(run) {
    const client = run.rawClient();
    await client.logIn(run.login, { tune: { channelMax: 2 } });
    for (const channel of [1, 2, 3]) run.note(await client.call(channel, "channel.open"));
  },

  async "a channel must be opened, and only once"(run) {
    await misbehave(run, (client) => client.send(1, "channel.open"));
    await misbehave(run, (client) => client.send(2, "basic.qos"));
    await misbehave(run, (client) => client.send(0, "basic.qos"));
    await misbehave(run, (client) => client.send(1, "basic.qos-ok"));
  },

  async "frames out of order close the connection"(run) {
    const publish = (client: RawClient) => client.send(1, "basic.publish", { routingKey: "q" });
    await misbehave(run, (client) => client.frame(3, 1, [1]));
    await misbehave(run, (client) => client.frame(2, 1, header(60, 0)));
    await misbehave(run, (client) => [publish(client), client.send(1, "basic.qos")]);
    await misbehave(run, (client) => [publish(client), client.frame(3, 1, [1])]);
    await misbehave(run, (client) => [publish(client), client.frame(2, 1, header(50, 0))]);
    await misbehave(run, (client) => [publish(client), client.frame(2, 1, header(60, 5)), publish(client)]);
    await misbehave(run, (client) => client.frame(8, 1, []));
    await misbehave(run, (client) => client.frame(3, 0, [1]));
  },

  async "malformed frames close the connection"(run) {
    await misbehave(run, (client) => client.frame(9, 1, [1]));
    await misbehave(run, (client) => client.frame(8, 0, [], 0));
    await misbehave(run, (client) => client.frame(3, 1, Buffer.alloc(140_000)));
  },

  async "what RabbitMQ does not implement closes the connection"(run) {
    const channel = await run.channel();
    await channel.call("channel.flow", { active: true });
    await channel.call("channel.flow", { active: false });
    await channel.call("basic.qos", { prefetchSize: 1 });
    await channel.call("basic.recover", { requeue: false });
    await channel.call("access.request");
    channel.publish("", "q", "m", {}, { immediate: true });
  },

  async "a refusal closes one channel, and what follows on it is ignored"(run) {
    const [first, second] = [await run.channel(), await run.channel()];
    await first.declare("q");
    first.publish("", "q", "before");
    first.publish("missing", "q");
    first.publish("", "q", "after");
    await run.settle();
    await second.drain("q");
  },

  async "both sides may close a channel at once"(run) {
    const client = run.rawClient();
    await client.logIn(run.login);
    await client.call(1, "channel.open");
    run.note(await client.call(1, "basic.get", { queue: "missing" }));
    run.note(await client.call(1, "channel.close"));
    client.send(1, "channel.close-ok");
    run.note(await client.call(1, "channel.open"));
    run.note(await client.call(0, "connection.close"));
  },

  async "what follows a client's own close of a channel is ignored"(run) {
    const reader = await run.channel();
    await reader.declare("q");
    await reader.fill("q", "held");
    const client = run.rawClient();
    await client.logIn(run.login);
    await client.call(1, "channel.open");
    await client.call(1, "basic.get", { queue: "q" });
    client.send(1, "channel.close");
    client.send(1, "basic.ack", { deliveryTag: 1 });
    client.publish(1, { routingKey: "q" }, "late");
    run.note(await client.next(1));
    run.note(await client.call(1, "channel.open"));
    await run.settle();
    await reader.drain("q");
  },

  async "what was published before a close is kept"(run) {
    const reader = await run.channel();
    await reader.declare("q");
    const [first, second] = [await run.connection().channel(), await run.connection().channel()];
    first.publish("", "q", "one");
    await first.close();
    await run.settle();
    second.publish("", "q", "two");
    await second.connection.close();
    await run.settle();
    await reader.drain("q");
  },

  async "the secret can be updated"(run) {
    const client = run.rawClient();
    await client.logIn(run.login);
    run.note(await client.call(0, "connection.update-secret", { newSecret: Buffer.from(run.login.password) }));
  },
};
