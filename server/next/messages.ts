import type { MessagePort } from "node:worker_threads";

/** What the console's thread is started with. It gets the host's values once, and calls its methods by message. */
export interface WorkerData {
  url: string;
  values: Record<string, unknown>;
  methods: string[];
}

export interface HostCall {
  method: string;
  args: unknown[];
  replyTo: MessagePort;
}

export type HostReply = { value: unknown } | { failure: string };
