import type { ServerFacts } from "../../db/hosts/facts.ts";
import type { Finding } from "./findings.ts";

/** What a failover from this primary would cost. */
export function judgeReplication(label: string, { role, variables }: ServerFacts, hosts: number): Finding[] {
  const warning = (text: string): Finding[] => [{ level: "warning", text: `${label} ${text}` }];
  if (!role.grouped) {
    const waits = [variables.rpl_semi_sync_master_enabled, variables.rpl_semi_sync_source_enabled].includes("ON");
    if (hosts === 1 || waits) return [];
    return warning(
      "does not wait for a replica, so a failover can lose confirmed messages. Turn on semi-synchronous replication.",
    );
  }
  if (!role.elects) {
    return warning(
      "is in a group with several primaries, which is not supported. Set group_replication_single_primary_mode=ON.",
    );
  }
  const expelAfter = variables.group_replication_member_expel_timeout;
  if (expelAfter !== "0") {
    return warning(
      `has group_replication_member_expel_timeout=${expelAfter}, so a failover takes 20 s or more. Set it to 0 on every member.`,
    );
  }
  return [
    {
      level: "ok",
      text: `${label} is the primary of a replication group, which confirms a commit once a majority has it.`,
    },
  ];
}
