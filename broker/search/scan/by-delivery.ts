import { readDeliveryList } from "../../../contract/delivery-list.ts";
import { readIgnoredCauses } from "../../../db/causes/error-notes.ts";
import { readErrorDigests } from "../../../db/causes/last-failures.ts";
import type { Queryable } from "../../../db/session.ts";
import { type Delivery, type DeliveryRef, refKey } from "../../../domain/delivery.ts";
import { matchesDelivery } from "../../../domain/filter.ts";
import type { Scope } from "../../insight/scope.ts";
import type { Search } from "./search.ts";

/** Returns a test of whether a delivery's cause is marked as ignored. */
export async function ignoredTest(view: Queryable, scope: Scope): Promise<(delivery: Delivery) => boolean> {
  const causes = await readIgnoredCauses(view, scope.topicIds);
  const ignored = new Set(causes.map(({ topicId, fingerprint }) => `${topicId}:${fingerprint}`));
  return ({ groupId, fingerprint }) => ignored.has(`${scope.groups.get(groupId)?.topicId}:${fingerprint}`);
}

function listedTest(scope: Scope, list: string): (ref: DeliveryRef) => boolean {
  const listed = new Set(readDeliveryList(list)?.map(({ id, group }) => `${Number(id)}:${group ?? ""}`));
  return ({ messageId, groupId }) =>
    listed.has(`${messageId}:`) || listed.has(`${messageId}:${scope.groups.get(groupId)?.name}`);
}

/** Returns a way to check all those parts of a filter that do not need the message. */
export async function deliveryCheck({
  view,
  scope,
  filter,
}: Search): Promise<(deliveries: Delivery[]) => Promise<Delivery[]>> {
  const { only, except, ignored, errorDigest } = filter;
  const isIgnored = ignored === undefined ? undefined : await ignoredTest(view, scope);
  const [isChosen, isExcepted] = [only, except].map((list) =>
    list === undefined ? undefined : listedTest(scope, list),
  );
  return async (deliveries) => {
    const kept = deliveries.filter(
      (one) =>
        matchesDelivery(filter, one) && isIgnored?.(one) === ignored && (isChosen?.(one) ?? true) && !isExcepted?.(one),
    );
    if (errorDigest === undefined) return kept;
    const digests = await readErrorDigests(
      view,
      kept.filter(({ fingerprint }) => fingerprint !== null),
    );
    return kept.filter((one) => digests.get(refKey(one))?.digest === errorDigest);
  };
}
