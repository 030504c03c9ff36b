import { setTimeout } from "node:timers/promises";
import { GlassMQ } from "glassmq/client";

interface Price {
  sku: string;
  cents: number;
  /** Rises with each change, as a version column does. */
  version: number;
}

const mq = new GlassMQ();

/**
 * One instance of a web service, with a cache of its own. An instance that is cut off for over 5 minutes misses
 * changes, so a real cache must also let its entries expire.
 */
async function startInstance(): Promise<Map<string, Price>> {
  const cache = new Map<string, Price>();
  await mq.broadcast<Price>({ topic: "price-changes", name: "price-cache" }, ({ data: price }) => {
    // Retries and racing writers can repeat and reorder changes. An old one must not replace a newer one.
    if (price.version > (cache.get(price.sku)?.version ?? 0)) cache.set(price.sku, price);
  });
  return cache;
}

const caches = [await startInstance(), await startInstance()];

const changes: Price[] = [
  { sku: "MUG-03", cents: 900, version: 1 },
  { sku: "MUG-03", cents: 700, version: 3 },
  { sku: "MUG-03", cents: 800, version: 2 },
  { sku: "KETTLE-12", cents: 4500, version: 1 },
];
for (const price of changes) await mq.publish("price-changes", { key: price.sku, data: price });

while (!caches.every((cache) => cache.has("KETTLE-12"))) await setTimeout(50);
for (const [index, cache] of caches.entries()) {
  console.log(`Instance ${index + 1}: a mug costs ${cache.get("MUG-03")?.cents} cents`);
}
await mq.close();
