import http from "node:http";
import { loops, times } from "../loops.ts";
import { type Fields, fieldsOf } from "../message.ts";
import type { Open } from "../system.ts";
import { numberOf } from "../tracker.ts";

export const GROUP = "bench";

export interface Address {
  url: string;
  token: string;
}

export const groupPath = (topic: string, group = GROUP): string => `/topics/${topic}/groups/${group}`;

/** The leanest client there is, since it shares the cores with the server. */
export class Api {
  private readonly agent = new http.Agent({ keepAlive: true, maxFreeSockets: 2000 });
  private readonly address: Address;

  constructor(address: Address) {
    this.address = address;
  }

  call<Answer>(method: string, path: string, payload?: object): Promise<Answer> {
    const body = payload === undefined ? "" : JSON.stringify(payload);
    const headers = { authorization: `Bearer ${this.address.token}`, "content-length": Buffer.byteLength(body) };
    return new Promise((resolve, reject) => {
      const request = http.request(
        `${this.address.url}/api/v1${path}`,
        { method, agent: this.agent, headers },
        (response) => {
          let text = "";
          response.setEncoding("utf8").on("error", reject);
          response.on("data", (chunk: string) => {
            text += chunk;
          });
          response.on("end", () => {
            if ((response.statusCode ?? 500) < 300) resolve(JSON.parse(text) as Answer);
            else reject(new Error(`${method} ${path}: ${response.statusCode} ${text}`));
          });
        },
      );
      request.on("error", reject).end(body);
    });
  }

  /** Breaks off the requests in flight. */
  close(): void {
    this.agent.destroy();
  }
}

export interface HttpOptions {
  /** Spreads the publishes over this many topics, each with one group and the trial's number of consumers. */
  topics?: number;
  /** More fields for a message. */
  fields?: (message: Fields) => object;
  /** The settings of the group. */
  group?: object;
  /** The share of attempts that fail. */
  failing?: number;
  /** Takes half of the publishes and half of the consumers. */
  secondNode?: Address;
  /** Acks always get a request of their own. Without this, those of a full pull go with the next one. */
  acksApart?: boolean;
}

interface Pulled {
  data: string;
  receipt: string;
}

function errorAbout({ data }: Pulled): string {
  return `TypeError: Cannot read properties of undefined (reading 'zip') for order ${numberOf(data)}
    at formatAddress (/srv/shipping/label.js:41:27)
    at createLabel (/srv/shipping/label.js:12:18)
    at async handleOrder (/srv/shipping/consumer.js:58:5)`;
}

interface Answers {
  acks: object[];
  /** Their bodies. */
  succeeded: string[];
}

interface Results {
  results?: { status: string }[];
}

function answersTo(deliveries: readonly Pulled[], failing: number): Answers {
  const succeeded: string[] = [];
  const acks = deliveries.map((delivery) => {
    if (failing > 0 && Math.random() < failing)
      return { receipt: delivery.receipt, outcome: "retry", error: errorAbout(delivery) };
    succeeded.push(delivery.data);
    return { receipt: delivery.receipt, outcome: "success" };
  });
  return { acks, succeeded };
}

/** Drives GlassMQ, or the one-table queue, which serves the same three routes. */
export function overHttp(
  address: Address,
  { topics = 1, fields, group = {}, failing = 0, secondNode, acksApart }: HttpOptions = {},
): Open {
  return async (trial) => {
    const nodes = [address, ...(secondNode ? [secondNode] : [])].map((node) => ({
      api: new Api(node),
      polls: new Api(node),
    }));
    const nodeAt = (index: number): { api: Api; polls: Api } => nodes[index % nodes.length] as (typeof nodes)[number];
    const topicAt = (index: number): string => (topics === 1 ? trial.name : `${trial.name}_${index % topics}`);
    for (const topic of times(topics, topicAt))
      await nodeAt(0).api.call("PUT", groupPath(topic), { from: "latest", ...group });
    const unsent = new Map<number, Answers>();
    const confirm = ({ acks, succeeded }: Answers, { results }: Results): void => {
      if (results?.length !== acks.length || results.some(({ status }) => status !== "ok"))
        throw new Error("An ack was refused");
      trial.acked(succeeded.length);
    };
    const ack = async (index: number, answers: Answers): Promise<void> => {
      const path = `${groupPath(topicAt(index))}/ack`;
      confirm(answers, await nodeAt(index).api.call<Results>("POST", path, { acks: answers.acks }));
    };
    const consume = async (index: number): Promise<void> => {
      const [{ polls }, path] = [nodeAt(index), groupPath(topicAt(index))];
      const riding = unsent.get(index);
      unsent.delete(index);
      // The acks' results come with the pull's answer, so that pull waits only briefly.
      const pull = { max: trial.take, waitMs: riding ? 10 : topics === 1 ? 250 : 10_000, acks: riding?.acks };
      const pulled = await polls.call<{ deliveries: Pulled[] } & Results>("POST", `${path}/pull`, pull);
      if (riding) confirm(riding, pulled);
      if (pulled.deliveries.length === 0) return;
      const answers = answersTo(pulled.deliveries, failing);
      await trial.handle(answers.succeeded);
      if (!acksApart && pulled.deliveries.length === trial.take) unsent.set(index, answers);
      else await ack(index, answers);
    };
    const stop = loops(trial.consumers * topics, consume, trial.fail);
    let publishes = 0;
    return {
      async publish(bodies: string[]): Promise<void> {
        const messages = bodies.map(fieldsOf).map((message) => Object.assign(message, fields?.(message)));
        const index = publishes++;
        const answer = await nodeAt(index).api.call<{ messages: unknown[] }>(
          "POST",
          `/topics/${topicAt(index)}/messages`,
          { messages },
        );
        if (answer.messages.length !== bodies.length) throw new Error("A publish was confirmed in part");
      },
      async close(): Promise<void> {
        const stopped = stop();
        if (topics > 1) for (const { polls } of nodes) polls.close();
        await stopped;
        for (const [index, answers] of unsent) await ack(index, answers);
        for (const each of nodes.flatMap(({ api, polls }) => [api, polls])) each.close();
      },
    };
  };
}

/** Keeps long polls waiting on groups that get nothing, ten to a group. Returns how to end them. */
export async function idlePolls(
  address: Address,
  count: number,
  fail: (error: unknown) => void,
): Promise<() => Promise<unknown>> {
  const api = new Api(address);
  const groupAt = (index: number): string => groupPath(`idle_${Math.floor(index / 10)}`);
  for (const group of new Set(times(count, groupAt))) await api.call("PUT", group, {});
  const pull = (index: number, waitMs: number): Promise<unknown> =>
    api.call("POST", `${groupAt(index)}/pull`, { waitMs, consumer: `idle-${index}` });
  for (let first = 0; first < count; first += 100) {
    await Promise.all(times(Math.min(100, count - first), (offset) => pull(first + offset, 0)));
  }
  const stop = loops(count, (index) => pull(index, 30_000), fail);
  return () => {
    const stopped = stop();
    api.close();
    return stopped;
  };
}
