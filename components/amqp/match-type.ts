import { DELAYED_TYPE, type Exchange, type MatchType } from "../../contract/amqp.ts";

/** How an exchange matches a message against its bindings. */
export function matchTypeOf({ type, arguments: table }: Exchange): MatchType {
  return type === DELAYED_TYPE ? (table["x-delayed-type"] as MatchType) : type;
}
