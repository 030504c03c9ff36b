import { expect, test } from "vitest";
import { readMessageFile } from "../../cli/message-file.ts";

const read = (text: string | Buffer, options = {}) =>
  readMessageFile(Buffer.from(text), { maxBodyBytes: 200, ...options }).map(({ json }) => JSON.parse(json));

const ROWS = [
  ["orderNo", "total", "note"],
  ["007", "9007199254740993", '"说 ""好"",\nthen; go"'],
  ["SO-2", "", "plain"],
];
const csv = (delimiter = ",", end = "\n", rows = ROWS) => rows.map((row) => row.join(delimiter)).join(end);

test.each([
  ["commas", csv()],
  ["a BOM, semicolons and CRLF", `\ufeff${csv(";", "\r\n")}\r\n`],
  ["tabs and CR", csv("\t", "\r")],
  ["a sep= line", `sep=;\n${csv(";")}`],
  ["spaces after the commas", csv(", ")],
  ["empty rows", `\n,,\n${csv(",", "\n,,\n\n")}\n,,`],
  [
    "empty columns at both sides",
    csv(
      ",",
      "\n",
      ROWS.map((row) => ["", ...row, "", ""]),
    ),
  ],
])("without a data column, each row of a file with %s is a JSON body of texts", (_, text) => {
  expect(read(text)).toEqual([
    {
      data: '{"orderNo":"007","total":"9007199254740993","note":"说 \\"好\\",\\nthen; go"}',
      contentType: "application/json",
    },
    { data: '{"orderNo":"SO-2","total":"","note":"plain"}', contentType: "application/json" },
  ]);
});

test("with a data column, the header names message fields, and an empty cell leaves its field out", () => {
  const text = `Data,Routing key,delay_ms,headers.Tenant,onlyGroups,deliverAt
"{""total"": 1.0}",order.paid,60000,北京,"stock, sms",
 text ,,,,,2030/1/31 9:00 +0800`;
  expect(read(text)).toEqual([
    {
      data: '{"total": 1.0}',
      contentType: "application/json",
      routingKey: "order.paid",
      delayMs: 60_000,
      headers: { Tenant: "北京" },
      onlyGroups: ["stock", "sms"],
    },
    { data: " text ", deliverAt: "2030-01-31T01:00:00.000Z" },
  ]);
});

test("a key loses the spaces around it, and a stray quote stays", () => {
  expect(read('key,data,routingKey,orderKey\nSO-1 ,5" disk,order.paid\u00a0, ')).toEqual([
    { key: "SO-1", data: '5" disk', routingKey: "order.paid" },
  ]);
});

test("a column called data is part of the body on request", () => {
  expect(read("Data,Valor\n31/01,5", { rowAsBody: true })[0].data).toBe('{"Data":"31/01","Valor":"5"}');
});

test.each([
  ["data,orderNo\na,1", /line 1: .*"orderNo" is not.*--row-as-body/],
  ["a,a\n1,2", /line 1: Two columns are called "a"/],
  ["Orders,,\na,b,c\n1,2,3", /line 2: .*remove any title/],
  ["Orders\na;b\n1;2", /line 1: .*If it is a title/],
  ['a,b\n"two\r\nlines",2\n1,2,3', /line 4: Cell 3 has no header/],
  ["a,b\n1,2\n3", /line 3: It has 1 of the 2 cells/],
  ["a,b\nx,2\nTotal,2", /line 3: It looks like a row of totals/],
  ["data,key\n,a", /line 2: Its data cell is empty/],
  ["a,b\n1,2\na,b", /line 3: It repeats the header/],
  ['a,b\n1,2\n3,"open\n4,5', /line 3: A quoted cell is not closed/],
  ['key,data\nA,"open\nB,b\nC,"c"\nD,d', /line 2: A quoted cell is not closed/],
  ['data,delayMs\na,"1,000"', /line 2: delayMs is "1,000"/],
  ["data,key\na,1.23457E+17", /line 2: key .*rounded/],
  ["data,deliverAt\na,01/02/2030", /line 2: deliverAt .*day or its month/],
  ["data,ttlMs\na,0", /line 2: "ttlMs" must be/],
  [Buffer.from("a,b\ncafé,1", "latin1"), /not UTF-8/],
  ["PK\x03\x04", /workbook/],
])("%j is refused, with its line and cause", (text, cause) => {
  expect(() => read(text, { file: "orders.csv" })).toThrow(cause);
});

test("text that is neither JSON nor a table is not taken for a table with one column", () => {
  expect(() => read("hello\nworld")).toThrow("line 1: It is not JSON");
  expect(read("sku\nMUG", { file: "skus.csv" })[0].data).toBe('{"sku":"MUG"}');
});

test.each([
  ["a list of ids", "SO-1\nSO-2\nSO-3\n", /line 1: It looks like a row.*"SO-1"/],
  ["rows without a header", "Ann;19,90;x\r\nBob;120,00;y\r\n", /line 1: It looks like a row.*"19,90"/],
  ["a header that fits two delimiters", "Name;Amount, EUR\nA;1,5\n", /as many "," as ";".*--delimiter/],
])("%s is refused, as a first line that could be misread", (_, text, message) => {
  expect(() => read(text, { file: "list.csv" })).toThrow(message);
});

test("flags or a tab settle what a first line leaves open", () => {
  expect(read("region,2026\nEU,7\n", { rowAsBody: true })).toMatchObject([{ data: '{"region":"EU","2026":"7"}' }]);
  const amount = [{ data: '{"Name":"A","Amount, EUR":"1,5"}' }];
  expect(read("Name;Amount, EUR\nA;1,5\n", { delimiter: ";" })).toMatchObject(amount);
  expect(read("Name\tAmount, EUR\nA\t1,5\n")).toMatchObject(amount);
});
