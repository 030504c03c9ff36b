import { typed } from "../../raw-client.ts";
import type { Channel, Run, Scenario } from "../run.ts";

/** Publishes each message, and notes which queues got which. */
async function route(run: Run, channel: Channel, queues: string[], publish: () => void) {
  publish();
  await run.settle();
  for (const queue of queues) {
    const bodies = [];
    const get = () => channel.ask("basic.get", { queue, noAck: true });
    for (let got = await get(); got.body; got = await get()) bodies.push(got.body);
    run.lines.push(`${queue}: ${bodies.join(" ")}`);
  }
}

export const exchanges: Record<string, Scenario> = {
  async "the built-in exchanges are there and cannot be changed"(run) {
    const c = await run.channel();
    for (const exchange of ["amq.direct", "amq.fanout", "amq.topic", "amq.headers", "amq.match", "", "amq.other"]) {
      await c.call("exchange.declare", { exchange, passive: true });
    }
    await c.exchange("amq.topic", "topic", { durable: true });
    await c.exchange("amq.topic", "topic");
    await c.exchange("amq.other", "topic");
    await c.exchange("", "direct", { durable: true });
    for (const exchange of ["amq.topic", "amq.other", ""]) await c.call("exchange.delete", { exchange });
    await c.declare("q");
    await c.bind("q", "", "k");
    await c.call("queue.unbind", { queue: "q", exchange: "", routingKey: "q" });
    await c.call("exchange.bind", { source: "amq.topic", destination: "" });
    await c.bind("q", "amq.topic", "a.*");
    await route(run, c, ["q"], () => c.publish("amq.topic", "a.b"));
  },

  async "an exchange can be declared again only as it is"(run) {
    const c = await run.channel();
    await c.exchange("x", "direct", { arguments: { "alternate-exchange": "a" } });
    await c.exchange("x", "direct", { arguments: { "alternate-exchange": "a", other: 1 } });
    await c.exchange("x", "topic");
    for (const flag of ["durable", "autoDelete", "internal"]) await c.exchange("x", "direct", { [flag]: true });
    await c.exchange("x", "direct");
    await c.exchange("x", "direct", { arguments: { "alternate-exchange": "b" } });
    await c.exchange("x", "nonsense", { passive: true });
    await c.exchange("y", "nonsense");
    await c.exchange("y", "direct", { arguments: { "alternate-exchange": 1 } });
    await c.exchange("line\r\nbreak", "direct");
    await c.exchange("linebreak", "direct", { passive: true });
  },

  async "deleting an exchange removes its bindings"(run) {
    const c = await run.channel();
    await c.declare("q");
    await c.exchange("x", "fanout");
    await c.bind("q", "x");
    await c.call("exchange.bind", { source: "amq.fanout", destination: "x" });
    await c.call("exchange.delete", { exchange: "x", ifUnused: true });
    await c.call("exchange.delete", { exchange: "x" });
    await c.call("exchange.delete", { exchange: "x" });
    await c.exchange("x", "fanout");
    await route(run, c, ["q"], () => c.publish("x", ""));
    await c.bind("q", "x");
    await route(run, c, ["q"], () => c.publish("amq.fanout", ""));
  },

  async "an auto-delete exchange goes with its last binding"(run) {
    const c = await run.channel();
    const check = (exchange: string) => c.call("exchange.declare", { exchange, passive: true });
    for (const name of ["x", "y", "z"]) await c.exchange(name, "direct", { autoDelete: true });
    await c.declare("q");
    await c.call("queue.unbind", { queue: "q", exchange: "x", routingKey: "never" });
    await c.bind("q", "x", "a");
    await c.bind("q", "x", "b");
    await c.bind("q", "y");
    await c.call("exchange.bind", { source: "z", destination: "y" });
    for (const routingKey of ["a", "b"]) {
      await c.call("queue.unbind", { queue: "q", exchange: "x", routingKey });
      await check("x");
    }
    await c.call("queue.delete", { queue: "q" });
    await check("y");
    await check("z");
  },

  async "binding needs both ends, and unbinding neither"(run) {
    const c = await run.channel();
    await c.declare("q");
    for (const [queue, exchange] of [
      ["q", "no"],
      ["no", "amq.direct"],
      ["no", "no"],
    ]) {
      await c.bind(queue!, exchange!);
      await c.call("queue.unbind", { queue, exchange });
    }
    for (const [source, destination] of [
      ["amq.direct", "no"],
      ["no", "amq.direct"],
    ]) {
      await c.call("exchange.bind", { source, destination });
      await c.call("exchange.unbind", { source, destination });
    }
  },

  async "bindings that differ only in arguments are apart, and a queue gets one copy"(run) {
    const c = await run.channel();
    await c.declare("q");
    for (const args of [{}, {}, { a: 1, b: 2 }]) await c.bind("q", "amq.direct", "k", args);
    for (const args of [{ a: 2 }, {}, { b: 2, a: 1 }]) {
      await c.call("queue.unbind", { queue: "q", exchange: "amq.direct", routingKey: "k", arguments: args });
      await route(run, c, ["q"], () => [c.publish("amq.direct", "k"), c.publish("amq.direct", "K")]);
    }
  },

  async "topic patterns match by words"(run) {
    const c = await run.channel();
    const patterns = ["", "#", "*", "a.*", "a.#", "#.b", "*.*", "a.#.c", "#.#", "a..c", "a*", "*.#.*", "a.", ".#"];
    for (const pattern of patterns) {
      await c.declare(`q ${pattern}`);
      await c.bind(`q ${pattern}`, "amq.topic", pattern);
    }
    const keys = ["", "a", "a.b", "a.b.c", "a.c", "a..c", ".", "a.", "ab", "a*", "#", "*"];
    const queues = patterns.map((pattern) => `q ${pattern}`);
    await route(run, c, queues, () => keys.map((key) => c.publish("amq.topic", key, `<${key}>`)));
  },

  async "headers match by value and not by width"(run) {
    const c = await run.channel();
    const bindings = {
      all: { a: 1, b: "x" },
      any: { "x-match": "any", a: 1, b: "x" },
      allOfNone: {},
      anyOfNone: { "x-match": "any" },
      present: { a: null },
      ignoresX: { "x-match": "all", "x-c": 1 },
      allWithX: { "x-match": "all-with-x", "x-c": 1, a: 1 },
      anyWithX: { "x-match": "any-with-x", "x-c": 1, b: "x" },
      flag: { a: true },
    };
    for (const [queue, args] of Object.entries(bindings)) {
      await c.declare(queue);
      await c.bind(queue, "amq.headers", "ignored", args);
    }
    const messages = {
      none: undefined,
      both: { a: typed("byte", 1), b: "x" },
      bytes: { b: typed("binary", Buffer.from("x")) },
      text: { a: "1" },
      float: { a: typed("double", 1) },
      x: { "x-c": 1, a: 1 },
      flag: { a: true },
    };
    await route(run, c, Object.keys(bindings), () => {
      for (const [body, headers] of Object.entries(messages)) c.publish("amq.headers", "", body, { headers });
    });
    await c.bind("all", "amq.headers", "", { "x-match": "some" });
    await c.bind("all", "amq.headers", "", { "x-match": 1 });
  },

  async "exchanges pass messages on, through cycles and internal ones"(run) {
    const c = await run.channel();
    await c.exchange("a", "topic");
    await c.exchange("b", "direct", { internal: true });
    await c.call("exchange.bind", { source: "a", destination: "b", routingKey: "k.*" });
    await c.call("exchange.bind", { source: "b", destination: "a", routingKey: "k.1" });
    await c.call("exchange.bind", { source: "a", destination: "a", routingKey: "#" });
    await c.declare("q");
    await c.bind("q", "b", "k.1");
    for (const key of ["k.1", "k.2"]) c.publish("a", key, key);
    await run.settle();
    await c.drain("q");
    await c.call("exchange.unbind", { source: "a", destination: "b", routingKey: "k.*" });
    await route(run, c, ["q"], () => c.publish("a", "k.1"));
    c.publish("b", "k.1");
  },

  async "an alternate exchange gets what no binding matches"(run) {
    const c = await run.channel();
    for (const [name, alternate] of [
      ["a", "b"],
      ["b", "a"],
      ["lost", "missing"],
      ["byName", ""],
    ]) {
      await c.exchange(name!, "direct", { arguments: { "alternate-exchange": alternate } });
    }
    for (const name of ["a", "b"]) {
      await c.declare(name);
      await c.bind(name, name, name);
    }
    await c.call("exchange.bind", { source: "a", destination: "amq.direct", routingKey: "b2" });
    await c.bind("b", "b", "b2");
    for (const [exchange, key] of [
      ["a", "a"],
      ["a", "b"],
      ["a", "c"],
      ["a", "b2"],
      ["lost", "a"],
    ]) {
      c.publish(exchange!, key!, `${exchange} ${key}`, {}, { mandatory: true });
    }
    await run.settle();
    await c.drain("a");
    await c.drain("b");
  },

  async "CC and BCC add routing keys, and BCC is removed"(run) {
    const c = await run.channel();
    for (const name of ["a", "b", "c"]) {
      await c.declare(name);
      await c.bind(name, "amq.topic", name);
    }
    for (const exchange of ["", "amq.topic"])
      c.publish(exchange, "a", "m", { headers: { CC: ["b", "a", 1], BCC: ["c"] } });
    c.publish("", "none", "returned", { headers: { BCC: ["none"] } }, { mandatory: true });
    await run.settle();
    for (const name of ["a", "b", "c"]) await c.drain(name);
    c.publish("", "a", "m", { headers: { CC: "b" } });
  },
};
