import { useTranslations } from "use-intl";

/** What the broker puts in place of an error where no consumer gave one. */
const STAND_INS = new Map<string, "no_error" | "lease_expired" | "expired" | "overflow">([
  ["Failed, and the consumer gave no error", "no_error"],
  ["Lease expired: the consumer did not answer in time", "lease_expired"],
  ["Expired: its TTL ran out while it waited", "expired"],
  ["Overflow: the group was over its maxLength", "overflow"],
]);

/** A cause's title as it is shown: a consumer's words as they are, and the broker's own in the viewer's language. */
export function useCauseTitle(): (title: string) => string {
  const t = useTranslations();
  return (title) => {
    const kind = STAND_INS.get(title);
    return kind ? t(`messages.failures.${kind}`) : title || t("deadLetters.noText");
  };
}
