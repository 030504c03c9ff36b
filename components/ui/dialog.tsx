import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { useHoldBack, useUnsavedWork } from "../data/unsaved-work.ts";
import { Button } from "./button.tsx";
import { FailureNotice } from "./failure.tsx";

interface DialogProps {
  title: ReactNode;
  description?: ReactNode;
  onClose(): void;
  /** Makes it a form, with Cancel and this button at its foot. */
  submit?: { label: ReactNode; run(form: FormData): void; busy?: boolean; disabled?: boolean; danger?: boolean };
  /** In place of Cancel, where that word is also the action's. */
  dismissLabel?: string;
  error?: Error | null;
  /** More buttons, before the submit button. */
  footer?: ReactNode;
  /** What it shows is lost when it closes, so only its own button closes it. */
  shownOnce?: boolean;
  wide?: boolean;
  children?: ReactNode;
}

function DiscardQuestion({ onKeep, onDiscard }: { onKeep(): void; onDiscard(): void }): ReactNode {
  const t = useTranslations("common");
  return (
    <>
      <p role="alert" className="mr-auto self-center font-medium">
        {t("discardAsk")}
      </p>
      <Button onClick={onDiscard}>{t("discard")}</Button>
      <Button variant="primary" onClick={onKeep}>
        {t("keepEditing")}
      </Button>
    </>
  );
}

/**
 * Open for as long as it is rendered, so its state starts afresh each time. A click outside never closes it, nothing
 * does while it writes, and Escape or Back asks first if something has been typed.
 */
export function Dialog({
  title,
  description,
  onClose,
  submit,
  dismissLabel,
  error,
  footer,
  shownOnce = false,
  wide,
  children,
}: DialogProps): ReactNode {
  const t = useTranslations("common");
  const [opener] = useState(() => document.activeElement);
  const [edited, setEdited] = useState(false);
  const [asking, setAsking] = useState(false);
  useUnsavedWork(edited || shownOnce);
  useHoldBack(edited, () => setAsking(!submit?.busy));
  const dismiss = (): void => {
    if (shownOnce || submit?.busy) return;
    if (edited) setAsking(!asking);
    else onClose();
  };
  const buttons = (
    <>
      <Button disabled={submit?.busy} onClick={onClose}>
        {dismissLabel ?? t(submit ? "cancel" : "close")}
      </Button>
      {footer}
      {submit && (
        <Button
          type="submit"
          variant={submit.danger ? "danger" : "primary"}
          busy={submit.busy}
          disabled={submit.disabled}
        >
          {submit.label}
        </Button>
      )}
    </>
  );
  return (
    <Radix.Root open onOpenChange={dismiss}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 grid grid-cols-1 items-start justify-items-center overflow-y-auto bg-black/45 p-3 sm:pt-[10vh]">
          <Radix.Content
            {...(description ? {} : { "aria-describedby": undefined })}
            onInteractOutside={(event) => event.preventDefault()}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
            className={clsx(
              "relative w-full rounded-xl border bg-surface shadow-2xl outline-none",
              wide ? "max-w-2xl" : "max-w-md",
            )}
          >
            <form
              onChange={() => {
                setEdited(true);
                setAsking(false);
              }}
              onSubmit={(event) => {
                event.preventDefault();
                // React passes events up through portals, to a form that opened this dialog.
                event.stopPropagation();
                if (!asking) submit?.run(new FormData(event.currentTarget));
              }}
            >
              <div className="flex flex-col gap-4 p-5">
                <div className="wrap-anywhere pr-6">
                  <Radix.Title className="font-semibold text-base tracking-tight">{title}</Radix.Title>
                  {description && <Radix.Description className="mt-1 text-muted">{description}</Radix.Description>}
                </div>
                {children}
                <FailureNotice error={error} />
              </div>
              <div className="flex flex-wrap justify-end gap-2 rounded-b-xl border-t bg-page px-5 py-3">
                {asking ? <DiscardQuestion onKeep={() => setAsking(false)} onDiscard={onClose} /> : buttons}
              </div>
            </form>
            {!shownOnce && (
              <Button
                variant="ghost"
                size="sm"
                icon={X}
                tabIndex={-1}
                aria-hidden
                onClick={dismiss}
                className="absolute top-4 right-4"
              />
            )}
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}
