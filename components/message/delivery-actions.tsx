import { Ellipsis, FilePen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import type { TracedDelivery, TracedMessage } from "@/contract/look/deliveries.ts";
import { ACTIONS, type Action, type State } from "@/contract/states.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { ACTION_ICONS, applies } from "../operations/actions.ts";
import { Button } from "../ui/button.tsx";
import { ConfirmDialog } from "../ui/confirm-button.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { EditedCopyDialog } from "./edited-copy-dialog.tsx";

/** An action that asks first, with the state in which the user saw the delivery. */
interface Question {
  action: "cancel" | "delete" | "redrive";
  state: State;
}

/** The copy that was forwarded when it died, if it still lies dead. */
function forwardedCopyOf({ state, history }: TracedDelivery): string | null | undefined {
  return state === "dead" ? history.findLast(({ event }) => event === "dead")?.copyId : undefined;
}

export function DeliveryActions({
  message,
  delivery,
}: {
  message: TracedMessage;
  delivery: TracedDelivery;
}): ReactNode {
  const t = useTranslations();
  const can = useCan();
  const { id, topic } = message;
  const { group, state, returnsTo } = delivery;
  const copyId = forwardedCopyOf(delivery);
  const [question, setQuestion] = useState<Question | null>(null);
  const [editing, setEditing] = useState(false);
  const act = useWrite("actOnMessage", {
    inlineError: question !== null,
    onSuccess: (_, { params: { action } }) =>
      toast.success(t(`message.done.${action}`, { id, group: (action === "redrive" && returnsTo) || group })),
  });
  const choose = (action: Action): void => {
    if (action === "cancel" || action === "delete" || (action === "redrive" && (state === "succeeded" || copyId)))
      setQuestion({ action, state });
    else act.mutate({ params: { id, action }, body: { group, state } });
  };
  const label = (action: Action): string =>
    action === "redrive" && returnsTo ? t("message.redriveTo", { queue: returnsTo }) : t(`common.verbs.${action}`);

  const offered = can("operate", topic)
    ? ACTIONS.filter((action) => applies(action, delivery, returnsTo !== undefined))
    : [];
  const inMenu = offered.filter((action) => action === "delete" || (state === "succeeded" && action !== "restore"));
  const mayCopy = can("publish", topic) && message.bodyOmitted !== "forbidden";
  return (
    <>
      {offered
        .filter((action) => !inMenu.includes(action))
        .map((action) => (
          <Button
            key={action}
            size="sm"
            variant={
              action === "redrive" && ((state === "dead" && !copyId) || (returnsTo && state === "pending"))
                ? "primary"
                : "secondary"
            }
            icon={ACTION_ICONS[action]}
            busy={act.isPending && act.variables.params.action === action}
            disabled={act.isPending && act.variables.params.action !== action}
            onClick={() => choose(action)}
          >
            {label(action)}
          </Button>
        ))}
      {(mayCopy || inMenu.length > 0) && (
        <Menu
          trigger={<Button variant="ghost" size="sm" icon={Ellipsis} aria-label={t("message.moreFor", { group })} />}
        >
          {mayCopy && (
            <MenuItem icon={FilePen} onSelect={() => setEditing(true)}>
              {t("message.editCopy")}
            </MenuItem>
          )}
          {inMenu.map((action) => (
            <MenuItem
              key={action}
              icon={ACTION_ICONS[action]}
              danger={action === "delete"}
              onSelect={() => choose(action)}
            >
              {label(action)}
            </MenuItem>
          ))}
        </Menu>
      )}
      {question && (
        <ConfirmDialog
          title={t("message.ask", { verb: t(`operations.names.${question.action}`), group })}
          description={
            question.action === "redrive" && copyId
              ? t("message.effects.redriveForwarded", { id: copyId })
              : t(`message.effects.${question.action}`)
          }
          label={t("operations.confirm", { verb: t(`operations.names.${question.action}`), count: 1 })}
          dismissLabel={question.action === "cancel" ? t("operations.goBack") : undefined}
          run={() =>
            act.mutateAsync({ params: { id, action: question.action }, body: { group, state: question.state } })
          }
          onClose={() => setQuestion(null)}
        />
      )}
      {editing && (
        <EditedCopyDialog
          id={id}
          group={(state !== "succeeded" && returnsTo) || group}
          onClose={() => setEditing(false)}
        />
      )}
    </>
  );
}
