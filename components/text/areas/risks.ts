import { area } from "../area.ts";

/** What a setting will do that its user may not expect. */
export const risks = area(
  {
    ask: "Save this anyway?",
    confirm: "Save anyway",
    askCreate: "Create it anyway?",
    confirmCreate: "Create anyway",
    back: "Keep editing",
    idleDeletion:
      "After {time} without a pull, the group will be deleted with all that it holds. That is now {unfinished, number} unfinished and {dead, number} dead deliveries, which would never be handled.",
    ownTopic:
      "This is the group’s own topic. Each dead letter will be published to it again, so other groups get it twice, and this group may fail on it again and again.",
    overridesExchange:
      "Dead letters will no longer go to this queue’s dead-letter exchange, or to the queues behind it.",
    forwardsBack:
      "The group {group} of {topic} forwards its dead letters back here, so a message that fails in both will go round, and this topic’s other groups get it each time.",
    ttlBeforeRetry:
      "The time to live ({time}) ends before the first retry ({first}), so a message that fails once will die as expired.",
    unreadTopic: "No group reads {topic}. Dead letters will leave this group’s list and wait there, handled by nobody.",
    firstRetry: "The first retry ({first}) is longer than the longest wait, so every retry will wait {longest}.",
    wildcardInWord:
      "{pattern} matches only a key that is spelt exactly so: * and # work only as whole words between dots, as in order.* or order.#.",
    several:
      "{pattern} is one pattern, and matches only a key that is spelt exactly so. Put each on a line of its own.",
    foreignSyntax:
      "{pattern} matches only a key that is spelt exactly so. Write it without quotes, with plain dots, and with * for one word and # for any number.",
    keyPathSyntax:
      "The key path starts inside the body and has only dots, as in order.id or items.0.sku. With data., $ or brackets it will most likely find no key.",
    emptyWord: "{pattern} has an empty word beside a dot, so it matches only keys that have one there too.",
    overflowKills:
      "{pending, number} deliveries are pending, so at the next publish the oldest beyond {max, number} will become dead letters.",
    overflowRefuses:
      "{pending, number} deliveries are pending, so publishes that reach this group will be refused, for every group, until fewer than {max, number} are.",
    shortTtl: "The oldest delivery has waited {waited}. New ones that wait longer than {time} will die as expired.",
    deletesArchive: "All that has been in the archive for more than {time} will be deleted at once, and for good.",
    trimsStream: "Offsets beyond this limit will be dropped at once. Readers that are behind will miss them.",
    becomesStream: "The topic will be a stream for good, and its number of partitions can never change.",
  },
  {
    ask: "仍要保存吗？",
    confirm: "仍然保存",
    askCreate: "仍要创建吗？",
    confirmCreate: "仍然创建",
    back: "继续编辑",
    idleDeletion:
      "连续 {time}无人拉取后，消费组及其全部内容将被删除。它现在有 {unfinished, number} 条未完成的投递和 {dead, number} 条死信，届时将永远不会被处理。",
    ownTopic: "这是该消费组自己的主题。每条死信都会再次发布到这里：其他消费组会重复收到，本组也可能反复失败。",
    overridesExchange: "死信将不再发往该队列的死信交换机及其后的队列。",
    forwardsBack:
      "{topic} 的消费组 {group} 会把死信转发回这里：在两边都失败的消息会来回循环，本主题的其他消费组每次都会再收到。",
    ttlBeforeRetry: "存活时间（{time}）在首次重试（{first}）之前就会结束，失败一次的消息就会过期成为死信。",
    unreadTopic: "没有消费组读取 {topic}。死信将离开本组的列表，留在那里无人处理。",
    firstRetry: "首次重试间隔（{first}）大于最长重试间隔，因此每次重试都将等待 {longest}。",
    wildcardInWord: "{pattern} 只匹配与它一字不差的路由键：* 和 # 必须单独作为点之间的一个词，如 order.* 或 order.#。",
    several: "{pattern} 会被当作一个模式，只匹配与它一字不差的路由键。请每行写一个。",
    foreignSyntax:
      "{pattern} 只匹配与它一字不差的路由键。请不要加引号，使用英文句点，用 * 表示一个词，用 # 表示任意多个词。",
    keyPathSyntax:
      "键路径从消息体内部写起，只用句点，如 order.id 或 items.0.sku。带有 data.、$ 或方括号时，很可能取不到键。",
    emptyWord: "{pattern} 的点旁边是空词，因此只匹配同样位置为空的路由键。",
    overflowKills: "现有 {pending, number} 条待消费，下次发布时，超出 {max, number} 条的最早部分将成为死信。",
    overflowRefuses:
      "现有 {pending, number} 条待消费，在降到 {max, number} 条以下之前，发往本组的消息都会被拒绝，其他消费组也收不到。",
    shortTtl: "最早的投递已等待 {waited}。新消息等待超过 {time}就会过期成为死信。",
    deletesArchive: "归档超过 {time}的内容将立即被永久删除。",
    trimsStream: "超出此限制的位点将立即被丢弃，落后的读取方会错过它们。",
    becomesStream: "此主题将永久成为流，分区数以后不能修改。",
  },
);
