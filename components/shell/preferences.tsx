"use client";

import { type CSSProperties, createContext, type ReactNode, use, useMemo, useState } from "react";
import { Toaster } from "sonner";
import { IntlProvider } from "use-intl";
import { catalogue } from "../text/catalogue.ts";
import type { Locale } from "../text/locales.ts";
import { useRepeatGuard } from "../ui/use-repeat-guard.ts";
import { LOCALE_COOKIE, remember, THEME_COOKIE, type Theme } from "./preference-cookies.ts";

interface Preferences {
  locale: Locale;
  theme: Theme;
}

const PreferencesContext = createContext<[Preferences, (change: Partial<Preferences>) => void] | null>(null);

export function usePreferences(): [Preferences, (change: Partial<Preferences>) => void] {
  const preferences = use(PreferencesContext);
  if (!preferences) throw new Error("usePreferences needs a PreferencesProvider above it.");
  return preferences;
}

const TOAST_COLOURS = {
  "--normal-bg": "var(--surface)",
  "--normal-border": "var(--line-strong)",
  "--normal-text": "var(--ink)",
  fontFamily: "inherit",
} as CSSProperties;

export function PreferencesProvider({ initial, children }: { initial: Preferences; children: ReactNode }): ReactNode {
  const [preferences, setPreferences] = useState(initial);
  useRepeatGuard();
  const messages = useMemo(() => catalogue(preferences.locale), [preferences.locale]);
  const change = ({ locale, theme }: Partial<Preferences>): void => {
    if (locale) remember(LOCALE_COOKIE, locale);
    if (theme) remember(THEME_COOKIE, theme);
    const next = { locale: locale ?? preferences.locale, theme: theme ?? preferences.theme };
    document.documentElement.lang = next.locale;
    document.documentElement.dataset.theme = next.theme;
    setPreferences(next);
  };
  return (
    <PreferencesContext value={[preferences, change]}>
      <IntlProvider
        locale={preferences.locale}
        messages={messages}
        timeZone={Intl.DateTimeFormat().resolvedOptions().timeZone}
      >
        {children}
        <Toaster
          style={TOAST_COLOURS}
          containerAriaLabel={messages.shell.notifications}
          toastOptions={{
            classNames: { success: "[&_svg]:text-good", error: "[&_svg]:text-bad", warning: "[&_svg]:text-warn" },
          }}
        />
      </IntlProvider>
    </PreferencesContext>
  );
}
