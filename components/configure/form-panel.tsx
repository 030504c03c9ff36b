import clsx from "clsx";
import { type ReactNode, useId } from "react";
import { useTranslations } from "use-intl";
import type { configure } from "../text/areas/configure.ts";
import { Button } from "../ui/button.tsx";
import { FailureNotice } from "../ui/failure.tsx";
import { Panel } from "../ui/panel.tsx";
import { RiskNotices, useRiskQuestion } from "./risk-notices.tsx";
import type { Risk } from "./risks.ts";
import { usePinnedFooter } from "./use-pinned-footer.ts";
import type { Settings } from "./use-settings.ts";

type SectionName = keyof (typeof configure)["en"]["sections"];

export function Section({ name, children }: { name: SectionName; children: ReactNode }): ReactNode {
  const t = useTranslations("configure.sections");
  const id = useId();
  return (
    <section aria-labelledby={id} className="grid gap-x-8 gap-y-3 border-b p-4 lg:grid-cols-[14rem_minmax(0,44rem)]">
      <div>
        <h3 id={id} className="font-medium">
          {t(`${name}.title`)}
        </h3>
        <p className="mt-0.5 text-muted text-xs">{t(`${name}.hint`)}</p>
      </div>
      <div className="grid min-w-0 content-start gap-4 sm:grid-cols-2">{children}</div>
    </section>
  );
}

interface FormPanelProps {
  title: string;
  description?: string;
  readOnly?: boolean;
  error: Error | null;
  onSubmit(): void;
  /** Above the buttons. */
  notices?: ReactNode;
  footer: ReactNode;
  /** Keeps the footer in view on a long form, except on a phone, where its notices would fill the screen. */
  pinned: boolean;
  children: ReactNode;
}

export function FormPanel({
  title,
  description,
  readOnly,
  error,
  onSubmit,
  notices,
  footer,
  pinned,
  children,
}: FormPanelProps): ReactNode {
  const footerRef = usePinnedFooter();
  return (
    <Panel title={title} description={description}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <fieldset disabled={readOnly} className="-mb-px min-w-0 [&_:is(input,select,textarea,button)]:scroll-mb-28">
          {children}
        </fieldset>
        {!readOnly && (
          <div
            ref={pinned ? footerRef : undefined}
            className={clsx("flex flex-col gap-2 border-t bg-page px-4 py-3", pinned && "bottom-0 sm:sticky")}
          >
            {notices}
            <FailureNotice error={error} />
            <div className="flex flex-wrap items-center gap-2">{footer}</div>
          </div>
        )}
      </form>
    </Panel>
  );
}

interface SettingsPanelProps extends Pick<FormPanelProps, "readOnly" | "children"> {
  settings: Settings;
  risks: Risk[];
}

export function SettingsPanel({ settings, risks, readOnly, children }: SettingsPanelProps): ReactNode {
  const t = useTranslations();
  const { draft, busy, error } = settings;
  const question = useRiskQuestion(risks, "save");
  const submit = (): void => {
    const save = settings.check();
    if (save) question.askBefore(save);
  };
  return (
    <>
      <FormPanel
        title={t("configure.settings.title")}
        description={t(readOnly ? "configure.settings.readOnly" : "configure.settings.hint")}
        readOnly={readOnly}
        pinned={draft.edited}
        error={draft.edited ? error : null}
        notices={!question.dialog && <RiskNotices risks={risks} />}
        onSubmit={submit}
        footer={
          <>
            <Button type="submit" variant="primary" busy={busy} disabled={!draft.edited}>
              {t("common.save")}
            </Button>
            {draft.edited && <Button onClick={draft.reset}>{t("configure.settings.discard")}</Button>}
          </>
        }
      >
        {children}
      </FormPanel>
      {question.dialog}
    </>
  );
}
