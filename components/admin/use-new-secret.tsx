import type { ReactNode } from "react";
import { useKeptState } from "../data/use-kept-state.ts";
import { SecretDialog } from "../ui/secret-dialog.tsx";

/** The dialog for a secret that is given only once, and how to show one. It outlasts the page until it is closed. */
export function useNewSecret(
  name: string,
  texts: { title: string; description: string },
): [dialog: ReactNode, show: (secret: string | null) => void] {
  const [secret, setSecret] = useKeptState<string | null>(name, null, (kept) => kept !== null);
  const dialog = secret && <SecretDialog {...texts} secret={secret} onClose={() => setSecret(null)} />;
  return [dialog, setSecret];
}
