import type { FilterQueryInput } from "../contract/filter.ts";
import { LIMITS } from "../contract/limits.ts";
import type { ErrorGroup } from "../contract/look/errors.ts";
import { lookRoutes } from "../contract/routes/look.ts";
import type { BrokerApi } from "./broker-api.ts";
import { notice, oneLine, table } from "./output.ts";
import { readPages } from "./pages.ts";

const MOST_LISTED = 10;
const MOST_SEARCHED = 10;

async function causesOf(api: BrokerApi, { topic, group }: FilterQueryInput): Promise<ErrorGroup[]> {
  const pages = await readPages(api, lookRoutes.listErrors, undefined, { topic, group });
  const causes = new Map(pages.flatMap((page) => page.errors).map((cause) => [cause.fingerprint, cause]));
  return [...causes.values()];
}

function plain(text: string): string {
  return text.toLowerCase().replace(/\s+/g, " ").trim();
}

/** The causes that the closest kind of match finds. */
function matching(causes: ErrorGroup[], wanted: string): ErrorGroup[] {
  const tests: ((cause: ErrorGroup) => boolean)[] = [
    ({ fingerprint }) => fingerprint === wanted,
    ({ fingerprint }) => wanted.length >= 4 && fingerprint.startsWith(wanted),
    ({ title }) => plain(title) === wanted,
    ({ title }) => plain(title).includes(wanted),
    ({ sample }) => plain(sample).includes(wanted),
  ];
  return tests.map((test) => causes.filter(test)).find((found) => found.length > 0) ?? [];
}

/** A cause's title and sample have one message's ids, so a text that was copied from another is looked for in the newest errors. */
async function causesWithText(
  api: BrokerApi,
  { error, ...filter }: FilterQueryInput,
  causes: ErrorGroup[],
): Promise<ErrorGroup[]> {
  const wanted = plain(error ?? "");
  const pages = await Promise.all(
    causes.slice(0, MOST_SEARCHED).map(({ fingerprint }) => {
      const query = { ...filter, error: fingerprint, limit: LIMITS.maxPage };
      return api.call(lookRoutes.listDeliveries, { query });
    }),
  );
  return causes.filter((_, index) =>
    pages[index]?.deliveries.some(({ lastError }) => plain(lastError ?? "").includes(wanted)),
  );
}

function listed(causes: ErrorGroup[]): string {
  return table(causes.slice(0, MOST_LISTED).map(({ fingerprint, title }) => ["", fingerprint, oneLine(title)]));
}

/** Replaces what was given as `--error` by the fingerprint of the one cause that it stands for. */
export async function withCauseFound(api: BrokerApi, filter: FilterQueryInput): Promise<FilterQueryInput> {
  if (filter.error === undefined) return filter;
  const wanted = plain(filter.error);
  if (wanted === "") throw new Error("--error is empty.");
  const causes = await causesOf(api, filter);
  const isFingerprint = /^[\da-f]{16}$/.test(wanted);
  const named = matching(causes, wanted);
  const [cause, ...others] = named.length > 0 || isFingerprint ? named : await causesWithText(api, filter, causes);
  if (cause && others.length > 0) {
    throw new Error(`--error fits several causes. Give one's fingerprint:\n${listed([cause, ...others])}`);
  }
  if (cause) {
    if (cause.fingerprint !== wanted)
      notice(`--error stands for the cause ${cause.fingerprint}: ${oneLine(cause.title)}`);
    return { ...filter, error: cause.fingerprint };
  }
  // A script may redrive a cause whether or not it has occurred.
  if (isFingerprint) {
    notice(`No known cause has the fingerprint ${wanted}.`);
    return { ...filter, error: wanted };
  }
  const known = causes.length > 0 ? `Those with the most dead letters are:\n${listed(causes)}` : "Nothing has failed.";
  throw new Error(`--error "${oneLine(filter.error)}" fits no cause's fingerprint or text. ${known}`);
}
