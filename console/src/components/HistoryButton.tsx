import { ScrollText } from "lucide-react";

import { quote } from "@/lib/filter";
import { withSearch } from "@/lib/url";

import { ActionButton } from "./ActionButton";

/** HistoryButton leads to the audit log of one resource. */
export function HistoryButton({ name }: { name: string }) {
  return (
    <ActionButton icon={ScrollText} to={withSearch("/audit", { filter: `target = ${quote(name)}` })}>
      History
    </ActionButton>
  );
}
