import type { ReactNode } from "react";
import { CopyButton } from "./copy-button.tsx";

/** Keeps every space, since keys that differ only in spaces are different keys. */
export function Code({ children }: { children: ReactNode }): ReactNode {
  return (
    <code className="wrap-anywhere whitespace-pre-wrap rounded bg-subtle box-decoration-clone px-1 py-0.5 font-mono text-xs">
      {children}
    </code>
  );
}

/** A command or a secret, with a button that copies it. */
export function CodeBlock({ text }: { text: string }): ReactNode {
  return (
    <div className="flex w-full items-start gap-2 rounded-md border bg-page p-1 pl-3 text-left">
      <pre className="wrap-anywhere min-w-0 flex-1 whitespace-pre-wrap py-1 font-mono text-xs leading-5">{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}

/** For the `<code>` tag of a rich message. */
export const code = (chunks: ReactNode): ReactNode => <Code>{chunks}</Code>;
