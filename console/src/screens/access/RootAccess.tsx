import { HistoryButton } from "@/components/HistoryButton";
import { Page } from "@/components/Page";

import { PolicyPanel } from "./PolicyPanel";

export default function RootAccess() {
  return (
    <Page
      title="Fleet-wide roles"
      crumbs={[{ label: "Projects", to: "/projects" }]}
      description="A role on the root covers every project and provider."
      actions={<HistoryButton name="root" />}
    >
      <PolicyPanel resource="root" />
    </Page>
  );
}
