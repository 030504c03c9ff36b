import "reflect-metadata";
import { Controller, Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import {
  ClientProxyFactory,
  Ctx,
  EventPattern,
  MessagePattern,
  Payload,
  RpcException,
  Transport,
} from "@nestjs/microservices";
import { firstValueFrom, from, toArray } from "rxjs";

let shipped;
const event = new Promise((resolve) => {
  shipped = resolve;
});

class Orders {
  sum(numbers, context) {
    context.getChannelRef().ack(context.getMessage());
    if (numbers.length === 0) throw new RpcException("no numbers");
    return numbers.reduce((a, b) => a + b);
  }

  each(numbers, context) {
    context.getChannelRef().ack(context.getMessage());
    return from(numbers);
  }

  paid(order, context) {
    const message = context.getMessage();
    if (!message.fields.redelivered) return context.getChannelRef().nack(message);
    context.getChannelRef().ack(message);
    shipped(order);
  }
}

// What the decorators do, in plain JavaScript.
for (const [name, pattern] of Object.entries({ sum: MessagePattern, each: MessagePattern, paid: EventPattern })) {
  Payload()(Orders.prototype, name, 0);
  Ctx()(Orders.prototype, name, 1);
  pattern(name)(Orders.prototype, name, Object.getOwnPropertyDescriptor(Orders.prototype, name));
}
Controller()(Orders);
class App {}
Module({ controllers: [Orders] })(App);

const options = { urls: [process.env.AMQP_URL], queue: "orders", queueOptions: { durable: true }, prefetchCount: 5 };
const app = await NestFactory.createMicroservice(App, {
  transport: Transport.RMQ,
  options: { ...options, noAck: false },
  logger: false,
});
await app.listen();
const client = ClientProxyFactory.create({ transport: Transport.RMQ, options });

const sums = await Promise.all(Array.from({ length: 50 }, (_, n) => firstValueFrom(client.send("sum", [n, 1]))));
console.log(
  "sums",
  sums.every((sum, n) => sum === n + 1),
);
console.log("each", (await firstValueFrom(client.send("each", [1, 2, 3]).pipe(toArray()))).join());
console.log("error", await firstValueFrom(client.send("sum", [])).catch((error) => error.message));
await firstValueFrom(client.emit("paid", { orderNo: 7 }));
console.log("event", (await event).orderNo);
await client.close();
await app.close();
