import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Me } from "@/contract/access.ts";
import { DAY_MS } from "@/contract/limits.ts";
import { RIGHTS, type Right } from "@/contract/rights.ts";
import { useWrite } from "../../data/use-write.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Checkbox, Field, Input, Select } from "../../ui/field.tsx";
import { textOf } from "../form-values.ts";
import { GrantFields, grantOf } from "./grant.tsx";

const LIFETIMES_DAYS = ["7", "30", "90", "365"];

interface TokenDialogProps {
  me: Me;
  onCreated(secret: string): void;
  onClose(): void;
}

export function TokenDialog({ me, onCreated, onClose }: TokenDialogProps): ReactNode {
  const grant = useTranslations("admin.grant");
  const t = useTranslations("admin.tokens");
  const common = useTranslations("common");
  const [scopes, setScopes] = useState<Right[]>(["publish", "consume"]);
  const [typedGroups, setTypedGroups] = useState("");
  // Fixed, so that another try after a lost answer is the same request.
  const [openedAt] = useState(Date.now);
  const create = useWrite("createToken", { inlineError: true, onSuccess: ({ token }) => onCreated(token) });
  // The name of an AMQP queue may hold spaces.
  const groups = typedGroups.split(/[,，、]/).flatMap((name) => name.trim() || []);
  const takesGroups = scopes.includes("consume") && scopes.every((scope) => scope === "consume" || scope === "publish");
  const groupsMisfit = groups.length > 0 && !takesGroups;
  const toggle = (toggled: Right): void =>
    setScopes(RIGHTS.filter((scope) => scopes.includes(scope) !== (scope === toggled)));
  const run = (form: FormData): void => {
    const days = Number(textOf(form, "days"));
    const expiresAt = days > 0 ? openedAt + days * DAY_MS : null;
    const limits = { ...grantOf(form), groups: groups.length > 0 ? groups : null };
    create.mutate({ body: { name: textOf(form, "name"), scopes, expiresAt, ...limits } });
  };
  return (
    <Dialog
      title={t("add")}
      onClose={onClose}
      error={create.error}
      submit={{ label: common("create"), run, busy: create.isPending, disabled: scopes.length === 0 || groupsMisfit }}
    >
      <Field label={common("name")}>
        <Input name="name" placeholder="stock-service" autoCapitalize="none" required />
      </Field>
      <fieldset className="flex flex-col gap-1.5">
        <legend className="mb-1.5 font-medium text-xs">{t("scopes")}</legend>
        {RIGHTS.map((scope) => (
          <Checkbox
            key={scope}
            checked={scopes.includes(scope)}
            onChange={() => toggle(scope)}
            label={
              <>
                <span className="w-14 shrink-0 font-mono text-xs">{scope}</span>{" "}
                <span className="text-muted">{t(`scopeHints.${scope}`)}</span>
              </>
            }
          />
        ))}
        {scopes.length === 0 && <p className="text-bad text-xs">{t("pickScope")}</p>}
      </fieldset>
      <GrantFields me={me} readsOnly={scopes.join() === "read"}>
        {(takesGroups || groupsMisfit) && (
          <Field label={grant("groups")} hint={grant("groupsHint")} error={groupsMisfit && grant("groupsNeedScopes")}>
            <Input value={typedGroups} onChange={({ target }) => setTypedGroups(target.value)} />
          </Field>
        )}
      </GrantFields>
      <Field label={t("expires")}>
        <Select name="days">
          <option value="">{t("neverExpires")}</option>
          {LIFETIMES_DAYS.map((days) => (
            <option key={days} value={days}>
              {t("inDays", { days })}
            </option>
          ))}
        </Select>
      </Field>
    </Dialog>
  );
}
