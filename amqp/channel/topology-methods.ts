import { bind, unbind } from "../../broker/queues/topology/bindings.ts";
import { checkQueue, declareQueue } from "../../broker/queues/topology/declare.ts";
import { deleteQueue, purgeQueue } from "../../broker/queues/topology/delete.ts";
import { checkExchange, declareExchange, deleteExchange } from "../../broker/queues/topology/exchanges.ts";
import type { BindingFields } from "../../domain/amqp/exchange.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import type { Method, MethodName } from "../wire/methods.ts";
import type { ConnectionLink } from "./link.ts";

type TopologyName = Exclude<Extract<MethodName, `exchange.${string}` | `queue.${string}`>, `${string}-ok`>;

/** RabbitMQ drops line breaks from names. */
const clean = (name: string): string => name.replace(/[\r\n]/g, "");

/** The methods of the classes `exchange` and `queue` on one channel. */
export class TopologyMethods {
  private readonly link: ConnectionLink;
  private lastDeclared = "";

  constructor(link: ConnectionLink) {
    this.link = link;
  }

  /** An empty name stands for the queue that the channel declared last. */
  queueName(given: string): string {
    if (given === "" && this.lastDeclared === "") throw new Refusal("NOT_FOUND", "no previously declared queue");
    return given || this.lastDeclared;
  }

  /** Resolves to the fields of the answer. */
  async run(method: Method<TopologyName>): Promise<object | undefined> {
    const { queues, caller } = this.link;
    switch (method.name) {
      case "exchange.declare": {
        const name = clean(method.exchange);
        await (method.passive
          ? checkExchange(queues, caller, name)
          : declareExchange(queues, caller, { ...method, name }));
        return;
      }
      case "exchange.delete":
        await deleteExchange(queues, caller, clean(method.exchange), method.ifUnused);
        return;
      case "exchange.bind":
      case "queue.bind":
        await bind(queues, caller, this.bindingOf(method));
        return;
      case "exchange.unbind":
      case "queue.unbind":
        await unbind(queues, caller, this.bindingOf(method));
        return;
      case "queue.declare": {
        const name = clean(method.queue);
        const status = await (method.passive
          ? checkQueue(queues, caller, name)
          : declareQueue(queues, caller, { ...method, name }));
        this.lastDeclared = status.queue;
        return status;
      }
      case "queue.purge":
        return { messageCount: await purgeQueue(queues, caller, this.queueName(method.queue)) };
      case "queue.delete":
        return { messageCount: await deleteQueue(queues, caller, clean(this.queueName(method.queue)), method) };
    }
  }

  private bindingOf(method: Method<`${"exchange" | "queue"}.${"bind" | "unbind"}`>): BindingFields {
    const { routingKey, arguments: table } = method;
    if ("source" in method) {
      const [source, destination] = [clean(method.source), clean(method.destination)];
      return { source, destinationType: "exchange", destination, routingKey, arguments: table };
    }
    const destination = clean(this.queueName(method.queue));
    const key = method.queue === "" ? routingKey || destination : routingKey;
    return { source: clean(method.exchange), destinationType: "queue", destination, routingKey: key, arguments: table };
  }
}
