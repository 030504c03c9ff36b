import { afterAll } from "vitest";
import { start } from "../client/script.ts";
import { TOKEN, testBroker } from "../support/broker.ts";
import { cliPath } from "../support/process.ts";
import { suiteFolder } from "../support/scratch-folder.ts";

/** A broker and a folder for the tests of one file, and the command aimed at them. */
export async function testCli() {
  const broker = await testBroker();
  const folder = suiteFolder();
  afterAll(() => broker.stop());
  const env = { GLASSMQ_URL: broker.url, GLASSMQ_TOKEN: TOKEN };
  const begin = (args: string[], input?: string | Buffer) =>
    start(process.execPath, [cliPath(), ...args], env, { input, cwd: folder });
  return { broker, folder, begin, glassmq: (args: string[], input?: string | Buffer) => begin(args, input).ended };
}
