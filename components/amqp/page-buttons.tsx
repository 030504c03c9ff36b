import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { Button } from "../ui/button.tsx";
import type { Paging } from "../ui/pager.tsx";

/** The foot of a list that is sorted by name. */
export function PageButtons({
  paging: { trail, go },
  nextCursor,
}: {
  paging: Paging;
  nextCursor: string | null;
}): ReactNode {
  const t = useTranslations("amqp");
  if (trail.length === 0 && !nextCursor) return null;
  return (
    <div className="flex justify-end gap-2 border-t px-4 py-2">
      <Button size="sm" disabled={trail.length === 0} onClick={() => go(trail.slice(0, -1))}>
        {t("previousPage")}
      </Button>
      <Button size="sm" disabled={!nextCursor} onClick={() => nextCursor && go([...trail, nextCursor])}>
        {t("nextPage")}
      </Button>
    </div>
  );
}
