import assert from "node:assert";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { inspect } from "node:util";

const raise = (error) => {
  throw error;
};
const reserve = () => raise(new Error());
const charge = () => raise(new Error());

async function refused() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  await once(connect(port, "127.0.0.1"), "connect");
}

async function wrapped(id, work) {
  try {
    await work();
  } catch (cause) {
    throw new Error(`order ${id} was not saved`, { cause });
  }
}

const rejections = (count, error) => Array.from({ length: count }, (_, index) => Promise.reject(error(index)));
const noStock = (index) => new RangeError(`no stock for SKU-${700 + index}`);

const causes = {
  "reading address1": (id) => ({ id }).address.address1,
  "reading address2": (id) => ({ id }).address.address2,
  "reading line2": (id) => ({ id }).address.line2,
  "HTML in place of JSON": (id) => JSON.parse(`<html>${id.toString(36)}-${"abcxyz".slice(id % 5)}</html>`),
  "JSON that ends early": (id) => JSON.parse(`{"id": ${id}, "items": [`),
  "a missing file": (id) => readFileSync(`/invoices/${id}.pdf`),
  "a refused connection": refused,
  "wrapping a refused connection": (id) => wrapped(id, refused),
  "wrapping a missing file": (id) => wrapped(id, () => readFileSync(`/invoices/${id}.pdf`)),
  "wrapping a missing file twice": (id) =>
    wrapped(id, () =>
      wrapped(id, () => readFileSync("/").at(0)).catch((cause) => raise(new TypeError("retry", { cause }))),
    ),
  "wrapping a string": (id) => wrapped(id, () => raise("card declined")),
  "wrapping another string": (id) => wrapped(id, () => raise("card expired")),
  "status 401 as a property": (id) => raise(Object.assign(new Error("Request failed"), { status: 401, requestId: id })),
  "status 503 as a property": (id) => raise(Object.assign(new Error("Request failed"), { status: 503, requestId: id })),
  "an aggregate of one kind": (id) => Promise.any(rejections(1 + (id % 3), noStock)),
  "an aggregate of another kind": (id) => Promise.any(rejections(1 + (id % 3), () => new RangeError("no price"))),
  "an aggregate of both kinds": (id) =>
    Promise.any(rejections(2, (index) => ((index + id) % 2 ? noStock(id) : new RangeError("no price")))),
  "no message, in reserve": () => reserve(),
  "no message, in charge": () => charge(),
  "a second line": (id) => raise(new Error(`order ${id} is invalid:\n  zip is required`)),
  "another second line": (id) => raise(new Error(`order ${id} is invalid:\n  city is required`)),
  "a failed assertion": (id) => assert.strictEqual(id % 1000, -1),
};

for (const [name, work] of Object.entries(causes)) {
  for (const id of [7, 503, 90412]) {
    try {
      await work(id);
    } catch (error) {
      process.stdout.write(`=== ${name}\n${inspect(error, { depth: 5 })}\n`);
    }
  }
}
