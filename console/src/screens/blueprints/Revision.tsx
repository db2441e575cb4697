import type { Blueprint, BlueprintParameter, BlueprintRevision, Stored } from "@fleetgate/client";
import { Grid, Group, NativeSelect, Stack, Text, Title } from "@mantine/core";

import { useApi } from "@/api/queries";
import { Tag } from "@/components/badges";
import { Faint } from "@/components/Cell";
import { Changes, Value } from "@/components/Changes";
import { type Column, DataTable } from "@/components/DataTable";
import { Panel } from "@/components/Page";
import { Empty, Loaded } from "@/components/states";
import { Time } from "@/components/Time";
import { YamlView } from "@/components/Yaml";
import { diff, writable } from "@/lib/diff";
import { useUrlState } from "@/lib/url";

import { getRevision } from "./calls";

const revisionsOffered = 200;

/** Revision shows a blueprint's content at the revision in the URL, which by default is the newest. */
export function Revision({ blueprint: { name, uid, revision: newest = 1 } }: { blueprint: Stored<Blueprint> }) {
  const [url, setUrl] = useUrlState("revision");
  const number = Number(url.revision) || newest;
  const query = useApi(
    ["getBlueprintRevision", uid, number],
    (options) =>
      Promise.all([getRevision(name, number, options), number > 1 && getRevision(name, number - 1, options)]),
    { live: false, keepPrevious: true },
  );
  const offered = Array.from({ length: Math.min(newest, revisionsOffered) }, (_, index) => newest - index);
  return (
    <>
      <Group gap="sm" mt="xs">
        <Title order={2}>Content</Title>
        <NativeSelect
          aria-label="Revision"
          size="xs"
          data={[...new Set([...offered, number])].map((each) => ({
            value: String(each),
            label: `Revision ${each}${each === newest ? " (newest)" : ""}`,
          }))}
          value={number}
          onChange={({ currentTarget: { value } }) => setUrl({ revision: value === String(newest) ? "" : value })}
        />
        <Faint>
          <Time value={query.data?.[0].createTime} />
        </Faint>
      </Group>
      <Loaded query={query}>{([revision, before]) => <Content revision={revision} before={before} />}</Loaded>
    </>
  );
}

function Content({ revision, before }: { revision: BlueprintRevision; before: BlueprintRevision | false }) {
  const { parameters = {}, lockedFields = [], cluster } = revision;
  return (
    <Grid>
      <Grid.Col span={{ md: 7 }}>
        <Stack gap="md">
          {before && (
            <Panel title={`Changes since revision ${before.revision}`}>
              <Changes changes={diff(writable(before), writable(revision))} />
            </Panel>
          )}
          <Panel title="Parameters" flush>
            <DataTable
              label="Parameters"
              rows={Object.entries(parameters).map(([name, parameter]) => Object.assign({ name }, parameter))}
              columns={parameterColumns}
              empty={<Empty title="It has no parameters" />}
            />
          </Panel>
          <Panel title="Locked fields">
            <Stack gap={4} align="flex-start">
              {lockedFields.map((field) => (
                <Value key={field} value={field} />
              ))}
              {lockedFields.length === 0 && <Faint>None. A cluster may override any field.</Faint>}
            </Stack>
          </Panel>
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ md: 5 }}>
        <Panel title="Cluster">
          <YamlView value={cluster} />
        </Panel>
      </Grid.Col>
    </Grid>
  );
}

const parameterColumns: Column<BlueprintParameter & { name: string }>[] = [
  {
    header: "Name",
    width: "45%",
    cell: ({ name, description }) => (
      <>
        {name}
        <Text c="dimmed" fz="xs">
          {description}
        </Text>
      </>
    ),
  },
  { header: "Allows", cell: allowedBy },
  {
    header: "Default",
    width: "22%",
    cell: ({ defaultValue }) => (defaultValue === undefined ? <Tag>Required</Tag> : <Value value={defaultValue} />),
  },
];

function allowedBy({ type, allowedValues, min, max, pattern }: BlueprintParameter) {
  if (allowedValues) {
    return allowedValues.join(", ");
  }
  if (type === "INT") {
    return ["A number", min !== undefined && `from ${min}`, max !== undefined && `up to ${max}`]
      .filter(Boolean)
      .join(" ");
  }
  if (type === "BOOL") {
    return "true, false";
  }
  return pattern ? <Value value={pattern} /> : "Any text";
}
