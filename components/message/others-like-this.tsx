import { memo, type ReactNode } from "react";
import { useTranslations } from "use-intl";
import { links } from "../links.ts";
import { Link } from "../ui/link.tsx";
import { jsonPieces } from "./json-values.ts";

const encoder = new TextEncoder();

/** Within the API's limits on `field` and `equals`. */
function canBeSearched(field: string, value: string): boolean {
  const fits = (text: string, bytes: number): boolean => text.isWellFormed() && encoder.encode(text).length <= bytes;
  return fits(field, 255) && fits(value, 1024) && !/^data.*\.(?:\.|$)|^headers\.$/s.test(field);
}

interface OthersLikeThisProps {
  topic: string;
  field: string;
  value: string;
  children: ReactNode;
}

/** A value that leads to the topic's other messages with the same one. */
export function OthersLikeThis({ topic, field, value, children }: OthersLikeThisProps): ReactNode {
  const t = useTranslations("message");
  if (!canBeSearched(field, value)) return children;
  const label = t("othersLikeThis", { field, value });
  return (
    <Link
      href={links.messages({ topic, field, equals: value, archived: "any" })}
      title={label}
      aria-label={label}
      draggable={false}
      className="link decoration-dotted"
    >
      {children}
    </Link>
  );
}

/** A body, with each JSON value as a link. Memoised, since the page refreshes every second. */
export const LinkedBody = memo(function LinkedBody({ topic, text }: { topic: string; text: string }): ReactNode {
  return jsonPieces(text).map(({ text: piece, field, value = "" }, index) =>
    field === undefined ? (
      piece
    ) : (
      <OthersLikeThis key={index} topic={topic} field={field} value={value}>
        {piece}
      </OthersLikeThis>
    ),
  );
});
