import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import type { Counts } from "@/contract/groups.ts";
import { Problem } from "@/contract/problem.ts";
import { ApiError } from "../data/api-error.ts";
import { ConfirmButton } from "../ui/confirm-button.tsx";
import { Panel } from "../ui/panel.tsx";
import { countUnfinished } from "./count-unfinished.ts";

interface DeletePanelProps {
  kind: "topic" | "group";
  name: string;
  counts: Counts;
  /** The messages of a topic that has no group, as far as they were counted. */
  unread?: { count: number; more: boolean };
  /** The messages that a stream keeps. */
  streamed?: number;
  /** Reads the counts again, also for the page. */
  recount(): Promise<Counts | undefined>;
  remove(force: boolean): Promise<unknown>;
  /** Where to go afterwards. */
  next: string;
}

/** A backlog keeps moving while the question is read. Beyond this much, it is asked again. */
const TOLERATED_GROWTH = 1.25;

function refuseIfGrown(name: string, told: number, now: Counts | undefined): void {
  const [unfinished, dead] = [now ? countUnfinished(now) : 0, now?.dead ?? 0];
  if (unfinished + dead <= told * TOLERATED_GROWTH) return;
  const problem = new Problem("not_empty", "It has grown.", {
    reason: "group_not_empty",
    group: name,
    unfinished,
    dead,
  });
  throw new ApiError(problem.toDocument());
}

export function DeletePanel({
  kind,
  name,
  counts,
  unread,
  streamed = 0,
  recount,
  remove,
  next,
}: DeletePanelProps): ReactNode {
  const t = useTranslations("configure.delete");
  const router = useRouter();
  const unfinished = countUnfinished(counts);
  const { dead } = counts;
  const [wasRefused, setRefused] = useState(false);
  const hasUnread = !!unread && unread.count > 0;
  const run = async (): Promise<void> => {
    if (unfinished + dead > 0) refuseIfGrown(name, unfinished + dead, await recount());
    // Forced only when the dialog has told of a loss. Otherwise the broker refuses if something has just arrived.
    await remove(unfinished + dead > 0 || hasUnread || wasRefused).catch((error: Error) => {
      if (error instanceof ApiError && error.problem.code === "not_empty") setRefused(true);
      throw error;
    });
    toast.success(t("done", { name }));
    router.replace(next);
  };
  const open = (): void => {
    setRefused(false);
    void recount();
  };
  const total = unfinished + dead + counts.succeeded + counts.cancelled;
  const loss = unfinished + dead > 0 ? t("loss", { unfinished, dead }) : t("noLoss");
  const question = hasUnread
    ? {
        title: t(unread.more ? "questionManyUnread" : "questionUnread", { name, count: unread.count }),
        description: t("unreadLoss"),
      }
    : {
        title: t("question", { name, total }),
        description: streamed > 0 ? t("streamLoss", { count: streamed, loss }) : loss,
      };
  const label = t(`${kind}.button`);
  return (
    <Panel>
      <div className="flex flex-wrap items-center justify-between gap-3 p-4">
        <div>
          <h2 className="font-medium">{t(`${kind}.title`)}</h2>
          <p className="mt-0.5 text-muted text-xs">{t(`${kind}.hint`)}</p>
        </div>
        <ConfirmButton variant="danger" confirm={{ ...question, label, run }} onClick={open}>
          {label}
        </ConfirmButton>
      </div>
    </Panel>
  );
}
