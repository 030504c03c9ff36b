import { parseAsString, useQueryStates } from "nuqs";
import { Tabs as Radix } from "radix-ui";
import type { ReactNode } from "react";

interface Tab {
  id: string;
  label: ReactNode;
  content: ReactNode;
}

/** The open tab lives in the URL as `?tab=`. Only its content is mounted, and a place in one tab's list is not kept. */
export function Tabs({ label, tabs }: { label: string; tabs: (Tab | false | null | undefined)[] }): ReactNode {
  const [{ tab: wanted }, set] = useQueryStates({ tab: parseAsString, cursor: parseAsString }, { history: "push" });
  const shown = tabs.filter((tab) => !!tab);
  const first = shown[0]?.id;
  return (
    <Radix.Root
      value={shown.find(({ id }) => id === wanted)?.id ?? first}
      onValueChange={(id) => set({ tab: id === first ? null : id, cursor: null })}
    >
      <Radix.List aria-label={label} className="flex sm:gap-2 overflow-x-auto shadow-[inset_0_-1px_var(--line)]">
        {shown.map((tab) => (
          <Radix.Trigger
            key={tab.id}
            value={tab.id}
            className="flex h-9 shrink-0 items-center gap-1.5 border-transparent border-b-2 px-1.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-selected:border-ink aria-selected:text-ink"
          >
            {tab.label}
          </Radix.Trigger>
        ))}
      </Radix.List>
      {shown.map((tab) => (
        <Radix.Content key={tab.id} value={tab.id} tabIndex={-1} className="flex flex-col gap-4 pt-4 outline-none">
          {tab.content}
        </Radix.Content>
      ))}
    </Radix.Root>
  );
}
