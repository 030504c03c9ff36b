import { MINUTE_MS } from "./limits.ts";

export const CHANNEL_KINDS = ["webhook", "slack", "dingtalk", "feishu", "wecom", "smtp"] as const;
export type ChannelKind = (typeof CHANNEL_KINDS)[number];

export const NOTICE_LANGUAGES = ["en", "zh"] as const;
export type NoticeLanguage = (typeof NOTICE_LANGUAGES)[number];

export const RULE_KINDS = [
  "dead_letters",
  "backlog",
  "oldest_wait",
  "failure_rate",
  "no_consumer",
  "release_regressed",
] as const;
export type RuleKind = (typeof RULE_KINDS)[number];

/** Notices and the console call a rule the same. */
export const RULE_NAMES: Record<NoticeLanguage, Record<RuleKind, string>> = {
  en: {
    dead_letters: "New dead letters",
    backlog: "Backlog",
    oldest_wait: "Long wait",
    failure_rate: "Failure rate",
    no_consumer: "No live consumer",
    release_regressed: "Regressed release",
  },
  zh: {
    dead_letters: "新增死信",
    backlog: "积压",
    oldest_wait: "等待过久",
    failure_rate: "失败率",
    no_consumer: "无在线消费者",
    release_regressed: "发版后变差",
  },
};

/** Also the rules that the first channel brings with it. A release has a verdict, and so needs no threshold. */
export const RULE_DEFAULTS: Record<RuleKind, { threshold: number | null; forMs: number }> = {
  dead_letters: { threshold: 1, forMs: 0 },
  backlog: { threshold: 10_000, forMs: 5 * MINUTE_MS },
  oldest_wait: { threshold: 10 * MINUTE_MS, forMs: MINUTE_MS },
  failure_rate: { threshold: 0.1, forMs: MINUTE_MS },
  no_consumer: { threshold: 1, forMs: 5 * MINUTE_MS },
  release_regressed: { threshold: null, forMs: 0 },
};
