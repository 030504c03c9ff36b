import { useTranslations } from "use-intl";

/** The default exchange has no name of its own. */
export function useExchangeName(): (name: string) => string {
  const t = useTranslations("amqp");
  return (name) => name || t("defaultExchange");
}
