import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Me, User } from "@/contract/access.ts";
import { MIN_PASSWORD_LENGTH, ROLES, type Role } from "@/contract/rights.ts";
import { useChanges } from "../../data/use-changes.ts";
import { useWrite } from "../../data/use-write.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, Input, Select } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { textOf } from "../form-values.ts";
import { GrantFields, grantOf } from "./grant.tsx";

export function UserDialog({ me, user, onClose }: { me: Me; user?: User; onClose(): void }): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  const [role, setRole] = useState(user?.role ?? "viewer");
  const create = useWrite("createUser", { inlineError: true, onSuccess: onClose });
  const put = useWrite("putUser", { inlineError: true, onSuccess: onClose });
  const { error, isPending } = user ? put : create;
  const changesIn = useChanges(user, put.error);
  const ownAccess = user?.name === me.name && <Notice tone="warn">{t("users.ownAccess")}</Notice>;
  const run = (form: FormData): void => {
    const [settings, password] = [{ role, ...grantOf(form) }, textOf(form, "password")];
    if (user)
      put.mutate({ params: { name: user.name }, body: { ...changesIn(settings), password: password || undefined } });
    else create.mutate({ body: { name: textOf(form, "name"), password, ...settings } });
  };
  return (
    <Dialog
      title={user ? t("editNamed", { name: user.name }) : t("users.add")}
      onClose={onClose}
      error={error}
      submit={{ label: common(user ? "save" : "create"), run, busy: isPending }}
    >
      {!user && (
        <Field label={common("name")}>
          <Input name="name" autoCapitalize="none" required />
        </Field>
      )}
      <Field label={t("users.role")} hint={t(`users.roleHints.${role}`)}>
        <Select value={role} onChange={({ target }) => setRole(target.value as Role)}>
          {ROLES.map((option) => (
            <option key={option} value={option}>
              {t(`users.roles.${option}`)}
            </option>
          ))}
        </Select>
      </Field>
      {role !== "admin" && ownAccess}
      <GrantFields me={me} grant={user} readsOnly={role === "viewer"} ifNarrowed={role === "admin" && ownAccess} />
      <Field
        label={t(user ? "users.newPassword" : "users.password")}
        hint={user ? t("users.newPasswordHint") : t("users.passwordHint", { length: String(MIN_PASSWORD_LENGTH) })}
      >
        <Input
          name="password"
          type="password"
          autoComplete="new-password"
          minLength={MIN_PASSWORD_LENGTH}
          required={!user}
        />
      </Field>
    </Dialog>
  );
}
