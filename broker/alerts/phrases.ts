import { type NoticeLanguage, RULE_NAMES, type RuleKind } from "../../contract/alert-kinds.ts";
import type { ClosingCause } from "../../contract/alerts.ts";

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
  /** For an incident that ends because it is no longer watched. */
  closed: string;
  closings: Record<ClosingCause, string>;
  held: string;
  worseSince(release: string, reason: string): string;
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
    closed: "No longer watched",
    closings: {
      rule_off: "Its rule was turned off or deleted. The trouble may still be there.",
      rule_changed: "Its rule's threshold was raised. The trouble may still be there.",
      group_deleted: "The group was deleted.",
      group_paused: "The group was paused. Its messages may still be waiting.",
      watch_ended: "The release's watch has ended. The trouble may still be there.",
      later_release: "A later release has regressed too, and has an alert of its own.",
    },
    held: "The group is held by its breaker or by a consumer's pause.",
    worseSince: (release, reason) => `Worse since release ${release}. ${reason}`,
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
    closed: "已停止监控",
    closings: {
      rule_off: "对应规则已关闭或删除，问题可能仍然存在。",
      rule_changed: "对应规则的阈值已调高，问题可能仍然存在。",
      group_deleted: "消费组已删除。",
      group_paused: "消费组已暂停，消息可能仍在等待。",
      watch_ended: "该版本的观察期已结束，问题可能仍然存在。",
      later_release: "之后的版本也出现了退化，另有告警。",
    },
    held: "消费组被熔断器或消费者暂停。",
    worseSince: (release, reason) => `发版 ${release} 后变差。${reason}`,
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
