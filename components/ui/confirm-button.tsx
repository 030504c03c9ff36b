import { type ReactNode, useState } from "react";
import { Button, type ButtonProps } from "./button.tsx";
import { Dialog } from "./dialog.tsx";

interface ConfirmProps {
  /** The question. For a destructive action, it states the count. */
  title: ReactNode;
  description?: ReactNode;
  label: ReactNode;
  dismissLabel?: string;
  /** The dialog closes when this resolves, and shows the error when it rejects. */
  run(): Promise<unknown>;
}

export function ConfirmDialog({
  title,
  description,
  label,
  dismissLabel,
  run,
  onClose,
}: ConfirmProps & { onClose(): void }): ReactNode {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error | null>(null);
  const confirm = (): void => {
    setBusy(true);
    run()
      .then(onClose, setError)
      .finally(() => setBusy(false));
  };
  return (
    <Dialog
      title={title}
      description={description}
      dismissLabel={dismissLabel}
      error={error}
      onClose={onClose}
      submit={{ label, busy, danger: true, run: confirm }}
    />
  );
}

/** A button that asks before it acts. */
export function ConfirmButton({ confirm, ...props }: ButtonProps & { confirm: ConfirmProps }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        {...props}
        onClick={(event) => {
          props.onClick?.(event);
          setOpen(true);
        }}
      />
      {open && <ConfirmDialog {...confirm} onClose={() => setOpen(false)} />}
    </>
  );
}
