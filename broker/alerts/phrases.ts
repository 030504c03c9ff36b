import { type NoticeLanguage, RULE_NAMES, type RuleKind } from "../../contract/alert-kinds.ts";

/** Figures and names, ready to be put in a sentence. */
export interface Terms {
  value: string;
  threshold: string;
  release: string;
  before: string;
}

interface Phrases {
  firing: string;
  cleared: string;
  names: Record<RuleKind, string>;
  summaries: Record<RuleKind, (terms: Terms) => string>;
  cause(error: string): string;
  lasted(duration: string): string;
  testTitle: string;
  test(channel: string): string;
}

export const PHRASES: Record<NoticeLanguage, Phrases> = {
  en: {
    firing: "Alert",
    cleared: "Cleared",
    names: RULE_NAMES.en,
    summaries: {
      dead_letters: ({ value }) => `New dead letters in 5 minutes: ${value}.`,
      backlog: ({ value, threshold }) => `The backlog reached ${value}; the threshold is ${threshold}.`,
      oldest_wait: ({ value, threshold }) => `The oldest delivery waited ${value}; the threshold is ${threshold}.`,
      failure_rate: ({ value, threshold }) => `${value} of attempts failed; the threshold is ${threshold}.`,
      no_consumer: ({ value }) => `No consumer is live. Pending: ${value}.`,
      release_regressed: ({ release, value, before }) =>
        `Worse since release ${release}: ${value} of attempts failed, against ${before} before.`,
    },
    cause: (error) => `Cause: ${error}`,
    lasted: (duration) => `It lasted ${duration}.`,
    testTitle: "Test",
    test: (channel) => `The channel ${channel} works.`,
  },
  zh: {
    firing: "告警",
    cleared: "已恢复",
    names: RULE_NAMES.zh,
    summaries: {
      dead_letters: ({ value }) => `5 分钟内新增 ${value} 条死信。`,
      backlog: ({ value, threshold }) => `积压达到 ${value} 条，阈值为 ${threshold}。`,
      oldest_wait: ({ value, threshold }) => `最早的消息已等待 ${value}，阈值为 ${threshold}。`,
      failure_rate: ({ value, threshold }) => `失败率为 ${value}，阈值为 ${threshold}。`,
      no_consumer: ({ value }) => `没有在线的消费者，${value} 条消息待处理。`,
      release_regressed: ({ release, value, before }) => `发版 ${release} 后变差：失败率 ${value}，此前为 ${before}。`,
    },
    cause: (error) => `原因：${error}`,
    lasted: (duration) => `持续了 ${duration}。`,
    testTitle: "测试",
    test: (channel) => `通知渠道 ${channel} 工作正常。`,
  },
};
