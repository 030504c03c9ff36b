import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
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
  wide?: boolean;
  children?: ReactNode;
}

/** Open for as long as it is rendered, so its state starts afresh each time. */
export function Dialog({
  title,
  description,
  onClose,
  submit,
  dismissLabel,
  error,
  footer,
  wide,
  children,
}: DialogProps): ReactNode {
  const t = useTranslations("common");
  const [opener] = useState(() => document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 grid grid-cols-1 items-start justify-items-center overflow-y-auto bg-black/45 p-3 sm:pt-[10vh]">
          <Radix.Content
            {...(description ? {} : { "aria-describedby": undefined })}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
            className={clsx(
              "relative w-full rounded-xl border bg-surface shadow-2xl outline-none",
              wide ? "max-w-2xl" : "max-w-md",
            )}
          >
            <form
              onSubmit={(event) => {
                event.preventDefault();
                // React passes events up through portals, to a form that opened this dialog.
                event.stopPropagation();
                submit?.run(new FormData(event.currentTarget));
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
                <Button onClick={onClose}>{dismissLabel ?? t(submit ? "cancel" : "close")}</Button>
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
              </div>
            </form>
            <Button
              variant="ghost"
              size="sm"
              icon={X}
              tabIndex={-1}
              aria-hidden
              onClick={onClose}
              className="absolute top-4 right-4"
            />
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}
