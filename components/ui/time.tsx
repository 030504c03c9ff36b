import { type ReactNode, useSyncExternalStore } from "react";
import { brokerNow } from "../data/broker-clock.ts";
import { useFormat } from "../text/format.ts";

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

function tick(): void {
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  if (listeners.size === 0) timer = setInterval(tick, 1000);
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) clearInterval(timer);
  };
}

const neverChanges = (): (() => void) => () => {};
const thisSecond = (): number => Math.ceil(brokerNow() / 1000) * 1000;

/** The broker's time, renewed each second by one timer for the whole page. */
export function useNow(): number {
  return useSyncExternalStore(subscribe, thisSecond, thisSecond);
}

function Relative({ at }: { at: string | number }): ReactNode {
  return useFormat().relative(at, useNow());
}

interface TimeProps {
  at: string | number | null | undefined;
  relative?: boolean;
  milliseconds?: boolean;
}

/** In the viewer's zone, with UTC on hover. */
export function Time({ at, relative, milliseconds }: TimeProps): ReactNode {
  const format = useFormat();
  // The server does not know the viewer's zone.
  const isInBrowser = useSyncExternalStore(
    neverChanges,
    () => true,
    () => false,
  );
  if (at == null || !isInBrowser) return <span className="text-muted">–</span>;
  const iso = new Date(at).toISOString();
  const utc = iso.replace("T", " ").replace("Z", " UTC");
  return (
    <time
      dateTime={iso}
      title={relative ? `${format.time(at)}\n${utc}` : utc}
      className="whitespace-nowrap tabular-nums"
    >
      {relative ? <Relative at={at} /> : format.time(at, { milliseconds })}
    </time>
  );
}
