import type { ReleaseMarker } from "@/contract/look/figures.ts";

const CHARACTER_PX = 6.6;
const GAP_PX = 8;
const LEAST_CHARACTERS = 6;

export interface ReleaseLabel {
  text: string;
  /** It ends at its line, rather than starting there. */
  onLeft: boolean;
}

/** In widths of a Latin letter. Chinese characters and emoji take two. */
function widthOf(characters: readonly string[]): number {
  return characters.reduce((width, character) => width + ((character.codePointAt(0) ?? 0) > 0x2e7f ? 2 : 1), 0);
}

/** Keeps the end, which is where the version is. */
function shortened(name: string, room: number): string {
  const characters = [...name];
  if (widthOf(characters) <= room) return name;
  while (widthOf(characters) > room - 2) characters.shift();
  return `…${characters.join("")}`;
}

/** By id, labels that stay inside a plot `plotPx` wide and off each other. Later releases get room first. */
export function releaseLabels(
  releases: readonly ReleaseMarker[],
  from: number,
  to: number,
  plotPx: number,
): Map<string, ReleaseLabel> {
  const labels = new Map<string, ReleaseLabel>();
  let freeUntil = plotPx;
  for (const { id, name, at } of releases.toReversed()) {
    const x = plotPx * Math.min(Math.max((Date.parse(at) - from) / Math.max(to - from, 1), 0), 1);
    if (x > freeUntil) continue;
    const [left, right] = [x / CHARACTER_PX, (freeUntil - x) / CHARACTER_PX];
    const onLeft = widthOf([...name]) > right && left > right;
    const room = Math.floor(onLeft ? left : right);
    if (room < Math.min(LEAST_CHARACTERS, name.length)) continue;
    const text = shortened(name, room);
    labels.set(id, { text, onLeft });
    freeUntil = x - GAP_PX - (onLeft ? widthOf([...text]) * CHARACTER_PX : 0);
  }
  return labels;
}
