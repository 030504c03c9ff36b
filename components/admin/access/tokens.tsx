import { KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Me, Token } from "@/contract/access.ts";
import { brokerNow } from "../../data/broker-clock.ts";
import { useRead } from "../../data/use-read.ts";
import { useWrite } from "../../data/use-write.tsx";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { ConfirmButton } from "../../ui/confirm-button.tsx";
import { EmptyState } from "../../ui/empty-state.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { Panel } from "../../ui/panel.tsx";
import { ActionsTh, Row, Table, Td, Th } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { useNewSecret } from "../use-new-secret.tsx";
import { WHOLE_LIST } from "../whole-list.ts";
import { GrantSummary } from "./grant.tsx";
import { TokenDialog } from "./token-dialog.tsx";

function TokenRow({ token }: { token: Token }): ReactNode {
  const t = useTranslations("admin.tokens");
  const common = useTranslations("common");
  const revoke = useWrite("revokeToken", { inlineError: true });
  const { id, name, usedAt, expiresAt } = token;
  const when = (at: string | null, none: string): ReactNode => (at ? <Time at={at} relative /> : none);
  return (
    <Row>
      <Td className="font-medium">{name}</Td>
      <Td className="font-mono text-muted text-xs">{token.hint}…</Td>
      <Td className="space-x-1">
        {token.scopes.map((scope) => (
          <Badge key={scope}>{scope}</Badge>
        ))}
      </Td>
      <Td grow>
        <GrantSummary grant={token} />
      </Td>
      <Td className="text-muted">{token.createdBy}</Td>
      <Td className="text-muted">{when(usedAt, common("never"))}</Td>
      <Td className="text-muted">
        {expiresAt && Date.parse(expiresAt) <= brokerNow() ? (
          <Badge tone="bad">{t("expired")}</Badge>
        ) : (
          when(expiresAt, t("neverExpires"))
        )}
      </Td>
      <Td>
        <ConfirmButton
          size="sm"
          aria-label={t("revokeNamed", { name })}
          confirm={{
            title: t("confirmRevoke", { name }),
            description: t("revokeEffect"),
            label: t("revoke"),
            run: () => revoke.mutateAsync({ params: { id } }),
          }}
        >
          {t("revoke")}
        </ConfirmButton>
      </Td>
    </Row>
  );
}

export function Tokens({ me }: { me: Me }): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  const [adding, setAdding] = useState(false);
  const [secretDialog, showSecret] = useNewSecret("new-token", {
    title: t("tokens.created"),
    description: t("tokens.shownOnce"),
  });
  const created = (token: string): void => {
    setAdding(false);
    showSecret(token);
  };
  const add = (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      {t("tokens.add")}
    </Button>
  );
  const head = (
    <>
      <Th>{common("name")}</Th>
      <Th>{t("tokens.secret")}</Th>
      <Th>{t("tokens.scopes")}</Th>
      <Th>{t("grant.topics")}</Th>
      <Th>{t("tokens.createdBy")}</Th>
      <Th>{t("tokens.used")}</Th>
      <Th>{t("tokens.expires")}</Th>
      <ActionsTh />
    </>
  );
  return (
    <Panel title={t("tokens.title")} description={t("tokens.description")} actions={add}>
      <Loaded query={useRead("listTokens", WHOLE_LIST)}>
        {({ tokens }) =>
          tokens.length === 0 ? (
            <EmptyState icon={KeyRound} title={t("tokens.empty")} hint={t("tokens.emptyHint")} />
          ) : (
            <Table label={t("tokens.title")} head={head}>
              {tokens.map((token) => (
                <TokenRow key={token.id} token={token} />
              ))}
            </Table>
          )
        }
      </Loaded>
      {adding && <TokenDialog me={me} onCreated={created} onClose={() => setAdding(false)} />}
      {secretDialog}
    </Panel>
  );
}
