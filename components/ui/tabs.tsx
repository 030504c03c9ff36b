import { parseAsString, useQueryStates } from "nuqs";
import { Tabs as Radix } from "radix-ui";
import { Activity, type ReactNode, useState } from "react";

interface Tab {
  id: string;
  label: ReactNode;
  content: ReactNode;
}

/**
 * The open tab lives in the URL as `?tab=`, and a place in one tab's list is not kept. A tab in which something has been
 * typed keeps its state while it is hidden, and reads nothing meanwhile. The others are unmounted.
 */
export function Tabs({ label, tabs }: { label: string; tabs: (Tab | false | null | undefined)[] }): ReactNode {
  const [{ tab: wanted }, set] = useQueryStates({ tab: parseAsString, cursor: parseAsString }, { history: "push" });
  const shown = tabs.filter((tab) => !!tab);
  const first = shown[0]?.id;
  const open = shown.find(({ id }) => id === wanted)?.id ?? first;
  const [edited, setEdited] = useState<string[]>([]);
  return (
    <Radix.Root value={open} onValueChange={(id) => set({ tab: id === first ? null : id, cursor: null })}>
      <Radix.List aria-label={label} className="flex overflow-x-auto sm:gap-2 shadow-[inset_0_-1px_var(--line)]">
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
      {shown.map(({ id, content }) => (
        <Activity key={id} mode={id === open ? "visible" : "hidden"}>
          <Radix.Content
            forceMount
            value={id}
            tabIndex={-1}
            onChange={() => edited.includes(id) || setEdited([...edited, id])}
            className="flex flex-col gap-4 pt-4 outline-none"
          >
            {(id === open || edited.includes(id)) && content}
          </Radix.Content>
        </Activity>
      ))}
    </Radix.Root>
  );
}
