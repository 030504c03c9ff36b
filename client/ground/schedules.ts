import type { NewMessage } from "./interfaces.ts";

export interface ScheduleSettings {
  /** 5 fields, or 6 with seconds first. A new schedule needs it. */
  cron?: string;
  /** An IANA name, such as `Asia/Shanghai`. Default `UTC`. */
  timeZone?: string | null;
  /** What each tick publishes. A new schedule needs it. */
  message?: Omit<NewMessage, "dedupKey" | "deliverAt">;
  paused?: boolean | null;
  /** Which of the ticks that were missed during downtime are published. Default `last`. */
  catchUp?: "last" | "all" | "none" | null;
}

export interface Schedule {
  topic: string;
  name: string;
  cron: string;
  timeZone: string;
  paused: boolean;
  catchUp: "last" | "all" | "none";
  /** Null while it is paused. */
  nextAt: string | null;
  /** Why a tick that is due has not been published yet. */
  error: string | null;
  /** The newest first. */
  runs: { at: string; messageId: string; by: string | null; outcome: string }[];
}
