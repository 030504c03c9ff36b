import { z } from "zod";
import { Id, Time } from "../values.ts";
import { DeliveryFacts, FailureFacts, Waiting } from "./deliveries.ts";

export const LinkKind = z
  .enum(["handled", "forwarded", "dead_lettered", "edited"])
  .describe("`handled`: it was published while its parent was being handled. The others are copies.");
export type LinkKind = z.output<typeof LinkKind>;

export const TreeMessage = z.object({
  id: Id,
  topic: z.string(),
  key: z.string().nullable(),
  publishedAt: Time,
  parent: z
    .object({ id: Id, group: z.string().nullable().describe("The parent's group that it came from."), kind: LinkKind })
    .nullable(),
  deliveries: z.array(
    z.object({
      ...DeliveryFacts.shape,
      ...FailureFacts.shape,
      changedAt: Time.describe("When it was last published, leased, answered or acted on."),
      waitingReasons: z.array(Waiting),
    }),
  ),
});
export type TreeMessage = z.output<typeof TreeMessage>;

export const MessageTree = z.object({
  messages: z.array(TreeMessage).describe("Lowest id first, so the root is first and a parent is before its children."),
  complete: z.boolean().describe("False if the tree is larger than is shown."),
});
export type MessageTree = z.output<typeof MessageTree>;
