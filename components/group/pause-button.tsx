import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import type { Group } from "@/contract/groups.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { Button } from "../ui/button.tsx";

export function PauseButton({ group: { topic, name, paused } }: { group: Group }): ReactNode {
  const t = useTranslations("group");
  const put = useWrite("putGroup", {
    onSuccess: (group) => toast.success(t(group.paused ? "nowPaused" : "nowResumed")),
  });
  if (!useCan()("operate", topic)) return null;
  return (
    <Button
      icon={paused ? Play : Pause}
      busy={put.isPending}
      onClick={() => put.mutate({ params: { topic, group: name }, body: { paused: !paused } })}
    >
      {t(paused ? "resume" : "pause")}
    </Button>
  );
}
