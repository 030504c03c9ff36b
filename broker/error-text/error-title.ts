import { shapeOf } from "./error-codes.ts";
import { parseError } from "./parse-error.ts";

const TITLE_LENGTH = 300;
const MOST_PARTS = 4;
const CAUSED_BY = " ← ";

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** One line for lists and alerts: the error, and then each different one that it wraps. */
export function errorTitle(error: string): string {
  const all = parseError(error);
  const byShape = new Map<string, { said: string; where: string }>();
  for (const { message, site } of all.length > 50 ? [...all.slice(0, 25), ...all.slice(-25)] : all) {
    const said = message
      .slice(0, 50)
      .join(" ")
      .slice(0, TITLE_LENGTH + 1);
    const where = site ? ` at ${cut(site, 60)}` : "";
    const repeated = !site && [...byShape.values()].some((outer) => outer.said.slice(0, 150).includes(said));
    const shape = shapeOf(said + where);
    if (!repeated && !byShape.has(shape)) byShape.set(shape, { said, where });
  }
  const parts = [...byShape.values()];
  parts.splice(1, parts.length - MOST_PARTS);
  // The shortest go first, so that the longer ones get the room that those leave.
  let room = TITLE_LENGTH - CAUSED_BY.length * (parts.length - 1);
  for (const [index, part] of parts.toSorted((a, b) => a.said.length - b.said.length).entries()) {
    part.said = cut(part.said, Math.floor(room / (parts.length - index)) - part.where.length) + part.where;
    room -= part.said.length;
  }
  return parts
    .map(({ said }) => said)
    .join(CAUSED_BY)
    .toWellFormed();
}
