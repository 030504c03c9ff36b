import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { CauseDetails, DetailsToggle } from "../causes/cause-details.tsx";
import { CauseTraits } from "../causes/cause-traits.tsx";
import type { Filter } from "../filter/use-filter.ts";
import { links } from "../links.ts";
import { OperationDialog, type Proposal } from "../operations/operation-dialog.tsx";

/** Above a list of one cause's messages. */
export function AboutCause({ filter: { topic, group, state, error } }: { filter: Filter }): ReactNode {
  const router = useRouter();
  const [open, setOpen] = useState(false);
  const [proposal, setProposal] = useState<Proposal | null>(null);
  if (!topic || !error) return null;
  const cause = { topic, group, fingerprint: error };
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
      {!open && <CauseTraits {...cause} />}
      <DetailsToggle open={open} onChange={setOpen} />
      {open && <CauseDetails {...cause} state={state} onPropose={state === "dead" ? setProposal : undefined} />}
      {proposal && (
        <OperationDialog
          proposal={proposal}
          onClose={() => setProposal(null)}
          onStarted={({ id }) => router.push(links.operation(id))}
        />
      )}
    </div>
  );
}
