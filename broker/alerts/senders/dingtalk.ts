import { createHmac } from "node:crypto";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { type Codes, requireCodeZero } from "./coded-answer.ts";
import { chatText } from "./plain-text.ts";
import { postJson } from "./post.ts";
import type { Sender } from "./sender.ts";

const CODES: Codes = {
  codeField: "errcode",
  messageField: "errmsg",
  // With the first two, a robot that was too fast is shut out for ten minutes. The last is the limit of each minute.
  waitMs: { 130101: 10 * MINUTE_MS, 410100: 10 * MINUTE_MS, 660026: MINUTE_MS },
  cures: { 310000: 'Check the robot\'s secret and IP list; as a keyword, use "GlassMQ".' },
};

/** 20 messages a minute, of 20,000 bytes. */
export const dingtalk: Sender<"dingtalk"> = {
  gapMs: 3100,
  room: { notices: 10, bytes: 9000 },
  async send({ url, secret }, wordings, now): Promise<void> {
    const address = new URL(url);
    if (secret) {
      address.searchParams.set("timestamp", String(now));
      address.searchParams.set("sign", createHmac("sha256", secret).update(`${now}\n${secret}`).digest("base64"));
    }
    const body = { msgtype: "text", text: { content: chatText(wordings) } };
    requireCodeZero(await postJson(address, JSON.stringify(body)), CODES);
  },
};
