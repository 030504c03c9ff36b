// `npm run test:lts`: all of `npm test`, on the Node.js of the Dockerfile, from conda-forge.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { provideFromConda } from "./conda.ts";

const major = /^FROM node:(\d+)/m.exec(readFileSync("Dockerfile", "utf8"))?.[1];
const node = provideFromConda(`node-${major}`, `nodejs=${major}`, "node", `run npm test on Node.js ${major}`);
const env = { ...process.env, PATH: `${path.dirname(node)}${path.delimiter}${process.env.PATH}` };
console.log(`The tests run on Node.js ${spawnSync(node, ["--version"], { encoding: "utf8" }).stdout.trim()}.`);
const test = ["scripts/run.mjs", "scripts/test.ts", ...process.argv.slice(2)];
process.exit(spawnSync(node, test, { stdio: "inherit", env }).status ?? 1);
