import { Command } from "commander";
import { USUAL_OR_FREE_PORT } from "../../server/amqp.ts";
import { runServer } from "../../server/run.ts";
import { addSettings, readSettings } from "../../server/settings.ts";
import { durationMs, positiveNumber } from "../arguments.ts";
import { Shop, type ShopOptions } from "../demo/shop.ts";
import { interruption } from "../interrupt.ts";
import { report } from "../output.ts";

type DemoFlags = Record<string, unknown> &
  Record<"rate" | "speed", number> &
  Partial<Record<"breakAfter" | "fixAfter" | "duration", number>> & { url?: string; token?: string; json?: boolean };

export function demoCommand(): Command {
  const command = new Command("demo")
    .description("Serve, with a small shop that sends traffic and ships a bad release.")
    .option("--url <url>", "send the traffic to this running broker, with --token, instead of starting one")
    .option("--rate <orders>", "orders a second", positiveNumber, 10)
    .option("--speed <times>", "multiply the rate, and divide every wait", positiveNumber, 1)
    .option("--break-after <duration>", "when the bad release ships (default 45s)", durationMs)
    .option("--fix-after <duration>", "how much later its fix ships (default 5m)", durationMs)
    .option("--duration <duration>", "stop after this much real time", durationMs)
    .option("--json", "print the shop's events as JSON, one a line");
  return addSettings(command).action(runDemo);
}

async function runDemo(flags: DemoFlags): Promise<void> {
  if (flags.url) return runShop(flags, { url: flags.url, token: flags.token, shared: true }, interruption());
  const settings = readSettings(flags);
  settings.amqpPort ??= USUAL_OR_FREE_PORT;
  const closing = new AbortController();
  let shop: Promise<void> | undefined;
  const server = await runServer(settings, {
    async beforeStop(): Promise<void> {
      closing.abort();
      await shop?.catch(() => undefined);
    },
  });
  try {
    shop = runShop(
      flags,
      { url: server.url, token: server.token, shared: settings.databaseUrl !== undefined },
      closing,
    );
    await shop;
  } finally {
    await server.stop();
  }
}

function runShop(
  flags: DemoFlags,
  broker: Pick<ShopOptions, "url" | "token" | "shared">,
  closing: AbortController,
): Promise<void> {
  if (flags.duration !== undefined) setTimeout(() => closing.abort(), flags.duration).unref();
  return new Shop({
    ...broker,
    rate: flags.rate,
    speed: flags.speed,
    breakAfterMs: flags.breakAfter ?? 45_000,
    fixAfterMs: flags.fixAfter ?? 300_000,
    signal: closing.signal,
    tell: (event, text) => report(flags, { event, text }, text),
  }).run();
}
