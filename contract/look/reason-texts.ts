const en = {
  failures: "{rate} of attempts fail since {since}; was {rateBefore}.",
  cause: "{rate} of attempts fail with “{error}” since {since}; was {rateBefore}.",
  lost_leases: "Consumers keep losing leases since {since}: {count} attempts got no answer.",
  exhausted: "{count} ran out of retries since {since}: {rate} of those that finished, was {rateBefore}.",
  rejected: "{count} rejected since {since}: {rate} of those that finished, was {rateBefore}.",
  expired: "{count} expired since {since}: {rate} of those that finished, was {rateBefore}.",
  overflow: "{count} pushed out of the full group since {since}: {rate} of those that finished, was {rateBefore}.",
  no_consumer: "No consumer since {since}; {waiting} waiting, was {waitingBefore}.",
  stalled: "No attempt was answered since {since}; {waiting} waiting, was {waitingBefore}.",
  handed_back: "Consumers only hand messages back since {since}: {count} times, and none finished.",
  falling_behind:
    "Falling behind since {since}: {inPerSecond} a second arrive and {outPerSecond} are handled; {waiting} waiting, was {waitingBefore}.",
  waiting_time: "Half of the messages wait {ms} or more since {since}; was {msBefore}.",
  handler_time: "Half of the attempts take {ms} or more since {since}; was {msBefore}.",
  slow_attempts: "The slowest 1% of attempts take {ms} or more since {since}; was {msBefore}.",
  traffic_drop: "Traffic is down to {inPerSecond} messages a second since {since}; was {inPerSecondBefore}.",
  traffic_flood: "{inPerSecond} messages a second arrive since {since}; was {inPerSecondBefore}.",
  put_off: "New messages are delayed: {inPerSecond} a second are published and {outPerSecond} are handled.",
  held: "Held by its breaker or a consumer’s pause since {since}; {waiting} waiting.",
  paused: "Paused, with {waiting} waiting.",
  failed_before: "{rate} of attempts fail, but that began before the release; usually {rateBefore}.",
  stalled_before: "{waiting} waiting, and nothing was being handled before the release either.",
  no_baseline: "{rate} fail, nothing to compare with.",
  died_without_baseline: "{count} died, nothing to compare with.",
  few_attempts: "Too few attempts since the release to say: {count}.",
};

export type ReasonKind = keyof typeof en;
export const REASON_KINDS = Object.keys(en) as [ReasonKind, ...ReasonKind[]];

const zh: Record<ReasonKind, string> = {
  failures: "自 {since} 起失败率为 {rate}，此前为 {rateBefore}。",
  cause: "自 {since} 起 {rate} 的消费因“{error}”失败，此前为 {rateBefore}。",
  lost_leases: "自 {since} 起消费者反复丢失租约，{count} 次消费没有应答。",
  exhausted: "自 {since} 起 {count} 条消息用尽重试次数，占已结束消息的 {rate}，此前为 {rateBefore}。",
  rejected: "自 {since} 起 {count} 条消息被拒绝，占已结束消息的 {rate}，此前为 {rateBefore}。",
  expired: "自 {since} 起 {count} 条消息过期，占已结束消息的 {rate}，此前为 {rateBefore}。",
  overflow: "自 {since} 起 {count} 条消息因消费组已满被挤出，占已结束消息的 {rate}，此前为 {rateBefore}。",
  no_consumer: "自 {since} 起没有消费者；{waiting} 条在等待，此前为 {waitingBefore} 条。",
  stalled: "自 {since} 起没有任何消费得到应答；{waiting} 条在等待，此前为 {waitingBefore} 条。",
  handed_back: "自 {since} 起消费者只退回消息，共 {count} 次，没有一条完成。",
  falling_behind:
    "自 {since} 起消费跟不上：每秒到达 {inPerSecond} 条，处理 {outPerSecond} 条；{waiting} 条在等待，此前为 {waitingBefore} 条。",
  waiting_time: "自 {since} 起半数消息至少等待 {ms}，此前为 {msBefore}。",
  handler_time: "自 {since} 起半数消费至少耗时 {ms}，此前为 {msBefore}。",
  slow_attempts: "自 {since} 起最慢的 1% 消费至少耗时 {ms}，此前为 {msBefore}。",
  traffic_drop: "自 {since} 起每秒只有 {inPerSecond} 条消息到达，此前为 {inPerSecondBefore} 条。",
  traffic_flood: "自 {since} 起每秒有 {inPerSecond} 条消息到达，此前为 {inPerSecondBefore} 条。",
  put_off: "新消息被延后：每秒发布 {inPerSecond} 条，处理 {outPerSecond} 条。",
  held: "自 {since} 起被熔断器或消费者暂停；{waiting} 条在等待。",
  paused: "已暂停，{waiting} 条在等待。",
  failed_before: "失败率为 {rate}，但在发版前就已开始；平时为 {rateBefore}。",
  stalled_before: "{waiting} 条在等待，发版前也没有被处理。",
  no_baseline: "失败率为 {rate}，没有可供对比的历史。",
  died_without_baseline: "{count} 条成为死信，没有可供对比的历史。",
  few_attempts: "发版后只有 {count} 次消费，不足以判断。",
};

/** The API, alerts and the console's catalogue all say a reason in these words. */
export const REASON_TEXTS = {
  en: { ...en, ended: "This ended at {until}." },
  zh: { ...zh, ended: "已于 {until} 结束。" },
};

/** How each figure of a reason is written. */
const FIGURE_FORMATS = {
  rate: "percent",
  rateBefore: "percent",
  count: "count",
  waiting: "count",
  waitingBefore: "count",
  ms: "duration",
  msBefore: "duration",
  inPerSecond: "compact",
  inPerSecondBefore: "compact",
  outPerSecond: "compact",
} as const;

export type ReasonFigures = Partial<Record<keyof typeof FIGURE_FORMATS, number>>;

export interface ReasonFacts extends ReasonFigures {
  kind: ReasonKind;
  since: string;
  until: string | null;
  error: { title: string } | null;
}

export interface ReasonFormat
  extends Record<(typeof FIGURE_FORMATS)[keyof typeof FIGURE_FORMATS], (value: number) => string> {
  time(at: string): string;
}

/** What stands for each placeholder of a reason's text. */
export function reasonValues(reason: ReasonFacts, format: ReasonFormat): Record<string, string> {
  const figures = Object.entries(FIGURE_FORMATS).map(([name, style]) => [
    name,
    format[style](reason[name as keyof ReasonFigures] ?? 0),
  ]);
  return {
    ...Object.fromEntries(figures),
    since: format.time(reason.since),
    until: reason.until === null ? "" : format.time(reason.until),
    error: reason.error?.title ?? "",
  };
}
