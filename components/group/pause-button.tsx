import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import type { Group } from "@/contract/groups.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { Button } from "../ui/button.tsx";

/** With `held` it ends a hold, which resuming does too. */
export function PauseButton({ group, held = false }: { group: Group; held?: boolean }): ReactNode {
  const { topic, name } = group;
  const paused = held || group.paused;
  const t = useTranslations("group");
  const put = useWrite("putGroup", {
    onSuccess: (saved) => toast.success(t(saved.paused ? "nowPaused" : "nowResumed")),
  });
  if (!useCan()("operate", topic)) return null;
  return (
    <Button
      icon={paused ? Play : Pause}
      busy={put.isPending}
      onClick={() =>
        put.mutate({ params: { topic, group: name }, query: { create: false }, body: { paused: !paused } })
      }
    >
      {t(paused ? "resume" : "pause")}
    </Button>
  );
}
