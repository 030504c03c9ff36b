import type { ReactNode } from "react";
import { CodeBlock } from "./code.tsx";
import { Dialog } from "./dialog.tsx";

interface SecretDialogProps {
  title: string;
  description: string;
  secret: string;
  onClose(): void;
}

/** Shows a secret that cannot be shown again. */
export function SecretDialog({ secret, ...props }: SecretDialogProps): ReactNode {
  return (
    <Dialog {...props} shownOnce>
      <CodeBlock text={secret} />
    </Dialog>
  );
}
