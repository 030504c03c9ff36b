import { type ReactNode, useId } from "react";

interface PanelProps {
  title?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** For forms and prose. A Table brings its own padding. */
  padded?: boolean;
  children: ReactNode;
}

export function Panel({ title, description, actions, padded, children }: PanelProps): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={title ? id : undefined} className="min-w-0 overflow-clip rounded-lg border bg-surface">
      {title && (
        <div className="flex min-h-12 flex-wrap items-center justify-between gap-x-4 gap-y-2 border-b px-4 py-2">
          <div className="wrap-anywhere min-w-0">
            <h2 id={id} className="flex flex-wrap items-center gap-x-2 font-semibold">
              {title}
            </h2>
            {description && <p className="text-muted text-xs">{description}</p>}
          </div>
          {actions && <div className="flex max-w-full flex-wrap items-center gap-2">{actions}</div>}
        </div>
      )}
      {padded ? <div className="flex flex-col gap-4 p-4">{children}</div> : children}
    </section>
  );
}
