import type { Right } from "../../../contract/rights.ts";
import { type TestBroker, unique } from "../../support/broker.ts";
import type { World } from "../world.ts";

export interface Input {
  params?: object;
  query?: object;
  body?: object;
}

export interface RouteCase {
  /** Any one of these opens it. */
  rights: readonly Right[];
  /** `topic`: it is about the world's topic. `everywhere`: no one with a topic limit may call it. */
  reach: "topic" | "own" | "everywhere";
  /** A call that succeeds, with whatever it needs made first. */
  input(world: World, t: TestBroker, hookUrl: string): Input | Promise<Input>;
}

const route =
  (reach: RouteCase["reach"]) =>
  (rights: Right | readonly Right[], input: RouteCase["input"] = () => ({})): RouteCase => ({
    rights: [rights].flat(),
    reach,
    input,
  });
export const [onTopic, onOwn, everywhere] = [route("topic"), route("own"), route("everywhere")];

export const topic = ({ topic }: World) => ({ params: { topic } });
export const group = ({ topic, group }: World) => ({ params: { topic, group } });
export const reader = ({ topic, mark }: World) => ({ params: { topic, partition: 0, name: `${mark}-reader` } });
export const message = ({ id }: World) => ({ params: { id } });

export async function leased({ topic, mark }: World, t: TestBroker) {
  const group = unique(mark);
  await t.putGroup(topic, group, { from: "latest" });
  await t.publish(topic, { data: "x", onlyGroups: [group] });
  const [{ id, receipt }] = await t.pull(topic, group);
  return { params: { topic, group }, id, receipt };
}
