import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDatabaseUrl } from "../../db/hosts/address.ts";

const first = (url: string) => parseDatabaseUrl(url).hosts[0].options;

test("hosts are split by commas, and share the account and the database", () => {
  const { hosts, database } = parseDatabaseUrl("mysql://app:pw@db1,db2:3307,[fd00::1]:3308/%E9%98%9F%E5%88%97");
  expect(hosts.map(({ label }) => label)).toEqual(["db1:3306", "db2:3307", "[fd00::1]:3308"]);
  expect(hosts[2]?.options).toMatchObject({ host: "fd00::1", user: "app", password: "pw", database: "队列" });
  expect(database).toBe("队列");
});

test("a URL that names no database means glassmq", () => {
  expect(["mysql://db", "mysql://db/", "mysql://db?ssl-mode=required"].map((url) => first(url).database)).toEqual([
    "glassmq",
    "glassmq",
    "glassmq",
  ]);
});

test("a password means the same as typed and percent-encoded", () => {
  const password = fc.string({ unit: fc.constantFrom(..."ab1@:/?#&=+,密 ") });
  fc.assert(
    fc.property(password, (typed) => {
      for (const written of [typed, encodeURIComponent(typed)]) {
        expect(first(`mysql://app:${written}@db:1/q`)).toMatchObject({ password: typed, host: "db", database: "q" });
      }
    }),
    { seed: 1 },
  );
});

test("an @ in a parameter is not taken for the end of a password", () => {
  expect(first("mysql://app:pw@localhost/q?socketPath=/run/mariadb@queue/db.sock")).toMatchObject({
    password: "pw",
    socketPath: "/run/mariadb@queue/db.sock",
  });
});

test.each([
  ["postgres://app:hunter2@db/q", "must look like mysql://"],
  ["mysql://app:hunter2@/q", "each host"],
  ["mysql://app:hunter2/q", "each host"],
  ["mysql://app:hunter2@db:99999/q", "each host"],
  ["mysql://app:hunter2%@db/q", "%25"],
  ["mysql://app:hunter2@db/q?useSSL=true", '"useSSL"; it takes socketPath, ssl-mode'],
  ["mysql://app:hunter2@db/q?ssl-mode=maybe", "VERIFY_IDENTITY"],
  ["mysql://app:hunter2@db/q?ssl-ca=/no/such.pem", "/no/such.pem as ssl-ca"],
])("%s is refused without showing the password", (url, cure) => {
  expect(() => parseDatabaseUrl(url)).toThrow(cure);
  expect(() => parseDatabaseUrl(url)).not.toThrow("hunter2");
});

test("a slash after the database's name is part of it, since 0.1 stored messages under that name", () => {
  expect(parseDatabaseUrl("mysql://app@db/orders/?ssl-mode=DISABLED").database).toBe("orders/");
});
