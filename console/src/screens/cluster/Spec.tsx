import { Group, NativeSelect, Stack, Switch } from "@mantine/core";

import { Tag } from "@/components/badges";
import { Value } from "@/components/Changes";
import { DataTable } from "@/components/DataTable";
import { Panel } from "@/components/Page";
import { Empty } from "@/components/states";
import { comparablePath, diff } from "@/lib/diff";
import { idOf } from "@/lib/names";
import { useUrlState } from "@/lib/url";

import { type Member, isPool } from "./member";

interface Field {
  name: string;
  spec: unknown;
  observed: unknown;
  drifted: boolean;
}

const flatten = (fields: Record<string, unknown>) => new Map(diff({}, fields).map(({ field = "", to }) => [field, to]));

function fieldsOf(member: Member): Field[] {
  const { version, nodeCount, observed, drift = [] } = member.status ?? {};
  // The platform's spec is the field that is named after the kind.
  const platform = (member.kind ?? "").toLowerCase().replaceAll(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  const pool = isPool(member) ? member : undefined;
  const wanted = flatten({
    version: member.version,
    nodeCount: pool?.nodeCount,
    [platform]: Reflect.get(member, platform),
  });
  const got = flatten({ version, nodeCount: pool && nodeCount, ...observed });
  wanted.delete(platform); // An empty spec is no field.
  return [...new Set([...wanted.keys(), ...got.keys()])].map((name) => ({
    name,
    spec: wanted.get(name),
    // Some platforms leave out a false.
    observed: got.get(name) ?? drift.find(({ field = "" }) => comparablePath(field) === comparablePath(name))?.got,
    drifted: drift.some(({ field = "" }) => comparablePath(name).startsWith(comparablePath(field))),
  }));
}

/** Spec sets each field of a cluster or pool beside what the platform last reported. */
export function Spec({ members }: { members: Member[] }) {
  const [url, setUrl] = useUrlState("pool", "all");
  const idIn = (member: Member) => (isPool(member) ? idOf(member.name) : "");
  const chosen = members.find((member) => idIn(member) === url.pool) ?? members[0];
  const fields = chosen ? fieldsOf(chosen) : [];
  return (
    <Stack>
      <Group justify="space-between">
        <NativeSelect
          aria-label="Spec of"
          value={url.pool}
          onChange={(event) => setUrl({ pool: event.currentTarget.value })}
          data={members.map((member) => ({
            value: idIn(member),
            label: isPool(member) ? `Pool ${idIn(member)}` : "The cluster",
          }))}
        />
        <Switch
          label="Show all that the platform reports"
          checked={Boolean(url.all)}
          onChange={(event) => setUrl({ all: event.currentTarget.checked ? "true" : null })}
        />
      </Group>
      <Panel flush>
        <DataTable
          label="Spec"
          rows={fields.filter(({ spec }) => url.all || spec !== undefined)}
          empty={
            <Empty title="The spec sets no field">
              fleetgate manages only the fields that are set, and leaves the others to the platform.
            </Empty>
          }
          columns={[
            {
              header: "Field",
              width: "40%",
              cell: ({ name, drifted }) => (
                <>
                  <Value value={name} /> {drifted && <Tag tone="warn">Drifted</Tag>}
                </>
              ),
            },
            { header: "Spec", width: "30%", cell: ({ spec }) => <Value value={spec} unset="not managed" /> },
            { header: "Observed", cell: ({ observed }) => <Value value={observed} unset="not reported" /> },
          ]}
        />
      </Panel>
    </Stack>
  );
}
