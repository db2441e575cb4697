import { Text } from "@mantine/core";

import { EventLog } from "@/components/EventLog";
import { Page, Panel } from "@/components/Page";
import { ProjectSelect } from "@/components/ProjectSelect";
import { SearchInput } from "@/components/SearchInput";
import { Choice, Toolbar } from "@/components/Toolbar";
import { allOf, containing } from "@/lib/filter";
import { useUrlState } from "@/lib/url";

const anyOf = (...types: string[]) => types.map((type) => `type = ${type}`).join(" OR ");

const views: Record<string, { label: string; filter?: string }> = {
  people: { label: "By people", filter: "actor != fleetgate" },
  all: { label: "Everything" },
  failures: { label: "Failures", filter: "failed = true" },
  refusals: { label: "Refusals", filter: anyOf("REFUSED", "GUARDRAIL_DENIED") },
  deletes: { label: "Deletes", filter: anyOf("DELETE_REQUESTED", "DELETED") },
  drift: { label: "Drift and violations", filter: anyOf("DRIFT_CHANGED", "VIOLATIONS_CHANGED") },
  access: {
    label: "Access",
    filter: anyOf("POLICY_CHANGED", "UPSTREAM_POLICY_REQUESTED", "KUBECONFIG_GENERATED", "SECRET_REVEALED"),
  },
};

/** Compares an event's time with a time of day where the person is. A date that is only partly typed sets no limit. */
function timeFilter(comparison: string, date: string, time: string): string | false {
  const instant = new Date(`${date}T${time}`);
  return instant.getFullYear() >= 1970 && `time ${comparison} "${instant.toISOString()}"`;
}

export default function AuditLog() {
  const [url, setUrl] = useUrlState("q", "who", "project", "show", "from", "to", "filter");
  // A link with a filter means all that matches it.
  const show = url.show || (url.filter ? "all" : "people");
  const filter = allOf(
    containing("target", url.q),
    containing("actor", url.who),
    views[show]?.filter,
    timeFilter(">=", url.from, "00:00"),
    timeFilter("<=", url.to, "23:59:59.999"),
    url.filter,
  );
  const clear = () => setUrl({ q: "", who: "", project: "", show: "", from: "", to: "", filter: "" });
  return (
    <Page title="Audit log" description="Who changed what and why, and what the platforms did.">
      <Panel flush>
        <Toolbar filter={url.filter} onClear={Object.values(url).some(Boolean) && clear}>
          <SearchInput label="Resource" value={url.q} onChange={(q) => setUrl({ q }, { replace: true })} />
          <SearchInput label="Person" value={url.who} onChange={(who) => setUrl({ who }, { replace: true })} />
          <ProjectSelect none="All projects" value={url.project} onChange={(project) => setUrl({ project })} />
          <Choice label="Show" choices={views} value={show} onChange={(value) => setUrl({ show: value })} />
          <DateInput label="From" value={url.from} onChange={(from) => setUrl({ from }, { replace: true })} />
          <DateInput label="To" value={url.to} onChange={(to) => setUrl({ to }, { replace: true })} />
        </Toolbar>
        <EventLog parent={url.project && `projects/${url.project}`} filter={filter} />
      </Panel>
    </Page>
  );
}

function DateInput({ label, value, onChange }: { label: string; value: string; onChange: (date: string) => void }) {
  return (
    <SearchInput
      type="date"
      max="9999-12-31"
      label={label}
      miw={180}
      leftSectionWidth={48}
      leftSection={<Text fz="xs">{label}</Text>}
      value={value}
      onChange={onChange}
    />
  );
}
