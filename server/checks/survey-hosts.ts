import type { DatabaseHost } from "../../db/hosts/address.ts";
import { readServerFacts, type ServerFacts } from "../../db/hosts/facts.ts";
import { OUTSIDE_GROUP, stateAmong } from "../../db/hosts/role.ts";
import { explainConnectionFault } from "./connection-fault.ts";
import type { Finding } from "./findings.ts";

export interface ReachedHost {
  host: DatabaseHost;
  facts: ServerFacts;
}

export interface Survey {
  reached: ReachedHost[];
  /** The one host that takes writes. Without it, `findings` has a failure that says why. */
  primary: ReachedHost | undefined;
  findings: Finding[];
}

export async function surveyHosts(hosts: DatabaseHost[]): Promise<Survey> {
  const answers = await Promise.all(
    hosts.map((host) =>
      readServerFacts(host).then(
        (facts): ReachedHost => ({ host, facts }),
        (error: unknown) => explainConnectionFault(host, error),
      ),
    ),
  );
  const reached = answers.filter((answer) => typeof answer !== "string");
  const faults = answers.filter((answer) => typeof answer === "string");
  if (reached.length === 0)
    return { reached, primary: undefined, findings: [{ level: "failure", text: faults.join(" ") }] };

  const amongGroup = reached.some(({ facts }) => facts.role.grouped);
  const inState = (state: string): ReachedHost[] =>
    reached.filter(({ facts }) => stateAmong(facts.role, amongGroup) === state);
  const strays = inState(OUTSIDE_GROUP).map(
    ({ host }) =>
      `${host.label} takes writes outside its replication group, so it is not used. Run START GROUP_REPLICATION on it, or clear group_replication_group_name if there is no group any more.`,
  );
  // One host may be down: that is what the others are for.
  const findings = [...faults, ...strays].map((text): Finding => ({ level: "warning", text }));
  const writable = inState("writable");
  if (writable.length === 1) return { reached, primary: writable[0], findings };
  const text = noSinglePrimary(reached, writable, amongGroup);
  return { reached, primary: undefined, findings: [...findings, { level: "failure", text }] };
}

/** Throws unless exactly one host takes writes. */
export async function findPrimary(hosts: DatabaseHost[]): Promise<DatabaseHost> {
  const { primary, findings } = await surveyHosts(hosts);
  if (primary === undefined) throw new Error(findings.map(({ text }) => text).join("\n"));
  return primary.host;
}

function noSinglePrimary(reached: ReachedHost[], writable: ReachedHost[], amongGroup: boolean): string {
  const labels = (list: ReachedHost[]): string => list.map(({ host }) => host.label).join(" and ");
  if (writable.length > 1) {
    return `${labels(writable)} each take writes, which would split the queue. Set read_only=ON on all but the primary.`;
  }
  if (amongGroup) {
    return `No primary of a replication group is at ${labels(reached)}. Name every member in GLASSMQ_DATABASE_URL, and see that a majority is ONLINE in the group.`;
  }
  const setting = reached.every(({ facts }) => facts.variables.read_only === "OFF") ? "innodb_read_only" : "read_only";
  return `${setting} is ON at ${labels(reached)}. Name the primary in GLASSMQ_DATABASE_URL, or set ${setting}=OFF on it.`;
}
