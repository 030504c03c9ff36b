import { EyeOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Me } from "@/contract/access.ts";
import { useRead } from "../../data/use-read.ts";
import { useFormat } from "../../text/format.ts";
import { Badge } from "../../ui/badge.tsx";
import { Checkbox, Field, Input } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { listOf, readList } from "../form-values.ts";

type Grant = Pick<Me, "topics" | "seesBodies">;

export function GrantSummary({ grant }: { grant: Grant & { groups?: string[] | null } }): ReactNode {
  const t = useTranslations("admin.grant");
  const common = useTranslations("common");
  const { topics, groups, seesBodies } = grant;
  return (
    <span className="flex items-center gap-2">
      <span className="truncate" title={[...(topics ?? []), ...(groups ?? [])].join("\n")}>
        {topics?.join(", ") ?? <span className="text-muted">{common("allTopics")}</span>}
        {groups && ` · ${t("onlyGroups", { count: groups.length, names: groups.join(", ") })}`}
      </span>
      {!seesBodies && <Badge icon={EyeOff}>{t("noBodies")}</Badge>}
    </span>
  );
}

interface GrantFieldsProps {
  me: Me;
  grant?: Grant;
  /** Bodies can be hidden only from those who can do nothing but read. */
  readsOnly: boolean;
  /** Stands after the topics while they are fewer than `me` has. */
  ifNarrowed?: ReactNode;
  /** Stands after the topics. */
  children?: ReactNode;
}

export function GrantFields({ me, grant = me, readsOnly, ifNarrowed, children }: GrantFieldsProps): ReactNode {
  const t = useTranslations("admin.grant");
  const format = useFormat();
  const [hidesBodies, setHidesBodies] = useState(!grant.seesBodies);
  const [topics, setTopics] = useState(grant.topics?.join(", ") ?? "");
  const known = useRead("listNames", {}, { refreshMs: false }).data?.topics.map(({ name }) => name);
  const typed = readList(topics);
  const unknown = known ? typed.filter((name) => !known.includes(name)) : [];
  const isNarrowed = typed.length > 0 && (me.topics?.some((name) => !typed.includes(name)) ?? true);
  const hint = t(me.topics ? "topicsHintLimited" : "topicsHint");
  return (
    <>
      <Field
        label={t("topics")}
        hint={unknown.length > 0 ? t("unknownTopics", { names: format.list(unknown.slice(0, 5)) }) : hint}
      >
        <Input
          name="topics"
          value={topics}
          onChange={({ target }) => setTopics(target.value)}
          required={me.topics !== null}
        />
      </Field>
      {isNarrowed && ifNarrowed}
      {children}
      {(readsOnly || hidesBodies) && (
        <Checkbox
          name="hideBodies"
          label={t("hideBodies")}
          checked={hidesBodies}
          disabled={!readsOnly}
          onChange={({ target }) => setHidesBodies(target.checked)}
        />
      )}
      {hidesBodies && !readsOnly && <Notice tone="warn">{t("bodiesShown")}</Notice>}
    </>
  );
}

export function grantOf(form: FormData): Grant {
  const topics = listOf(form, "topics");
  return { topics: topics.length > 0 ? topics : null, seesBodies: !form.has("hideBodies") };
}
