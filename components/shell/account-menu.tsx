import { CircleUser, KeyRound, LogOut } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import { signOut } from "@/components/shell/session-actions.ts";
import { hasUnsavedWork, leaveUnasked } from "../data/unsaved-work.ts";
import { useMe } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { LOCALES } from "../text/locales.ts";
import { Button } from "../ui/button.tsx";
import { ConfirmDialog } from "../ui/confirm-button.tsx";
import { Menu, MenuChoice, MenuItem } from "../ui/menu.tsx";
import { usePreferences } from "./preferences.tsx";

export function AccountMenu(): ReactNode {
  const t = useTranslations("shell");
  const common = useTranslations("common");
  const router = useRouter();
  const me = useMe();
  const [{ locale, theme }, change] = usePreferences();
  const themes = { system: t("themes.system"), light: t("themes.light"), dark: t("themes.dark") };
  const [asking, setAsking] = useState(false);
  const leave = (): Promise<unknown> =>
    signOut().then(
      () => leaveUnasked(links.signIn()),
      () => toast.error(common("unreachable")),
    );
  // Asked first, since a user who stayed afterwards would keep a page that they may no longer see.
  const askOrLeave = (): unknown => (hasUnsavedWork() ? setAsking(true) : leave());
  return (
    <>
      <Menu
        trigger={
          <Button variant="ghost" icon={CircleUser} title={t("account")}>
            <span className="sr-only">{t("account")}</span>{" "}
            <span className="max-w-28 truncate max-sm:hidden">{me?.name}</span>
          </Button>
        }
      >
        <MenuChoice label={t("theme")} value={theme} options={themes} onChange={(next) => change({ theme: next })} />
        <MenuChoice
          label={t("language")}
          value={locale}
          options={LOCALES}
          onChange={(next) => change({ locale: next })}
        />
        {!me?.singleSignOn && (
          <MenuItem icon={KeyRound} onSelect={() => router.push(links.account())}>
            {t("changePassword")}
          </MenuItem>
        )}
        <MenuItem icon={LogOut} onSelect={askOrLeave}>
          {t("signOut")}
        </MenuItem>
      </Menu>
      {asking && (
        <ConfirmDialog
          title={common("discardAsk")}
          label={t("signOut")}
          dismissLabel={common("keepEditing")}
          run={leave}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
