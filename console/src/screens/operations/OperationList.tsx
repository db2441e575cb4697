import { OperationTable } from "@/components/OperationTable";
import { Page, Panel } from "@/components/Page";
import { ProjectSelect } from "@/components/ProjectSelect";
import { SearchInput } from "@/components/SearchInput";
import { Choice, Toolbar } from "@/components/Toolbar";
import { allOf, containing } from "@/lib/filter";
import { useUrlState } from "@/lib/url";

const states: Record<string, { label: string; filter?: string }> = {
  "": { label: "Any state" },
  unfinished: { label: "Unfinished", filter: "done = false" },
  waiting: { label: "Waiting", filter: "phase = WAITING" },
  failed: { label: "Failed", filter: "failed = true" },
  finished: { label: "Finished", filter: "done = true" },
};

export default function OperationList() {
  const [url, setUrl] = useUrlState("q", "who", "project", "state", "filter");
  const filter = allOf(
    containing("target", url.q),
    containing("requester", url.who),
    states[url.state]?.filter,
    url.filter,
  );
  const clear = () => setUrl({ q: "", who: "", project: "", state: "", filter: "" });
  return (
    <Page title="Operations" description="Each change to a cluster or a node pool, and how far it has come.">
      <Panel flush>
        <Toolbar filter={url.filter} onClear={Object.values(url).some(Boolean) && clear}>
          <SearchInput label="Resource" value={url.q} onChange={(q) => setUrl({ q }, { replace: true })} />
          <SearchInput label="Person" value={url.who} onChange={(who) => setUrl({ who }, { replace: true })} />
          <ProjectSelect none="All projects" value={url.project} onChange={(project) => setUrl({ project })} />
          <Choice label="State" choices={states} value={url.state} onChange={(state) => setUrl({ state })} />
        </Toolbar>
        <OperationTable parent={`projects/${url.project || "-"}`} filter={filter} />
      </Panel>
    </Page>
  );
}
