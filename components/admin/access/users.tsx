import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Me, User } from "@/contract/access.ts";
import { useRead } from "../../data/use-read.ts";
import { useWrite } from "../../data/use-write.tsx";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { Panel } from "../../ui/panel.tsx";
import { ActionsTh, Row, Table, Td, Th } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { RowActions } from "../row-actions.tsx";
import { WHOLE_LIST } from "../whole-list.ts";
import { GrantSummary } from "./grant.tsx";
import { UserDialog } from "./user-dialog.tsx";

export function Users({ me }: { me: Me }): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  const signOn = useTranslations("shell.signOn");
  const [editing, setEditing] = useState<{ user?: User }>();
  const remove = useWrite("deleteUser", { inlineError: true });
  const add = (
    <Button icon={Plus} onClick={() => setEditing({})}>
      {t("users.add")}
    </Button>
  );
  const head = (
    <>
      <Th>{common("name")}</Th>
      <Th>{t("users.role")}</Th>
      <Th>{t("grant.topics")}</Th>
      <Th>{t("users.signedIn")}</Th>
      <ActionsTh />
    </>
  );
  return (
    <Panel title={t("users.title")} description={t("users.description")} actions={add}>
      <Loaded query={useRead("listUsers", WHOLE_LIST)}>
        {({ users }) => (
          <Table label={t("users.title")} head={head}>
            {users.map((user) => (
              <Row key={user.name}>
                <Td className="font-medium">
                  {user.name} {user.name === me.name && <Badge>{t("users.you")}</Badge>}{" "}
                  {user.singleSignOn && <Badge>{signOn("name")}</Badge>}
                </Td>
                <Td>{t(`users.roles.${user.role}`)}</Td>
                <Td grow>
                  <GrantSummary grant={user} />
                </Td>
                <Td className="text-muted">
                  {user.signedInAt ? <Time at={user.signedInAt} relative /> : common("never")}
                </Td>
                <RowActions
                  name={user.name}
                  onEdit={user.singleSignOn ? undefined : () => setEditing({ user })}
                  deletion={{
                    title: t("users.confirmDelete", { name: user.name }),
                    description: t(
                      user.singleSignOn
                        ? "users.deleteSignOnEffect"
                        : user.name === me.name
                          ? "users.deleteOwnEffect"
                          : "users.deleteEffect",
                    ),
                    run: () => remove.mutateAsync({ params: { name: user.name } }),
                  }}
                />
              </Row>
            ))}
          </Table>
        )}
      </Loaded>
      {editing && <UserDialog me={me} user={editing.user} onClose={() => setEditing(undefined)} />}
    </Panel>
  );
}
