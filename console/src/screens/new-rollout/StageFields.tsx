import type { RolloutStage } from "@fleetgate/client";
import { ActionIcon, Button, Divider, Grid, Group, Stack, Text, TextInput } from "@mantine/core";
import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { Fragment } from "react";

import type { FieldError } from "@/change/fieldErrors";
import { Tag } from "@/components/badges";
import { Panel } from "@/components/Page";
import { count } from "@/lib/words";

import { type DraftProps, stageDraft } from "./draft";
import { FilterInput } from "./FilterInput";
import { useStageSize } from "./matches";

type Props = DraftProps & { errorOf: FieldError };

const maxStages = 100;

const byEnvironment: RolloutStage[] = [
  { id: "dev", filter: "labels.env = dev", maxConcurrent: 5 },
  { id: "staging", filter: "labels.env = staging", maxConcurrent: 2 },
  { id: "prod" },
];

export function StageFields(props: Props) {
  const { stages } = props.draft;
  // Only the last stage can take the rest, so such a stage stays last.
  const end = stages.at(-1)?.filter.trim() ? stages.length : -1;
  return (
    <Panel
      title="Stages"
      flush
      actions={
        <>
          {stages.length === 1 && (
            <Button variant="subtle" size="xs" onClick={() => props.edit({ stages: byEnvironment.map(stageDraft) })}>
              Use dev, staging and prod
            </Button>
          )}
          <Button
            variant="default"
            size="xs"
            leftSection={<Plus size={14} />}
            disabled={stages.length >= maxStages}
            onClick={() => props.edit({ stages: stages.toSpliced(end, 0, stageDraft({})) })}
          >
            Add a stage
          </Button>
        </>
      }
    >
      {stages.map(({ key }, index) => (
        <Fragment key={key}>
          {index > 0 && <Divider color="var(--line)" />}
          <Stage {...props} index={index} />
        </Fragment>
      ))}
    </Panel>
  );
}

function Stage({ draft, edit, errorOf, index }: Props & { index: number }) {
  const { stages } = draft;
  const size = useStageSize(draft, index);
  const stage = stages[index];
  if (!stage) {
    return null;
  }
  const set = (field: keyof RolloutStage, text: string) =>
    edit({ stages: stages.with(index, { ...stage, [field]: text }) });
  const input = (field: keyof RolloutStage) => ({
    value: stage[field],
    error: errorOf(`stages[${index}].${field}`),
    autoCapitalize: "off",
    autoComplete: "off",
    onChange: (event: { currentTarget: HTMLInputElement }) => set(field, event.currentTarget.value),
  });
  const [name, others, last] = [`Stage ${index + 1}`, stages.toSpliced(index, 1), index === stages.length - 1];
  const tools = [
    { label: "Move it earlier", Icon: ArrowUp, disabled: index === 0, result: others.toSpliced(index - 1, 0, stage) },
    { label: "Move it later", Icon: ArrowDown, disabled: last, result: others.toSpliced(index + 1, 0, stage) },
    { label: "Remove it", Icon: X, disabled: false, result: others },
  ];
  return (
    <Stack component="fieldset" aria-label={name} gap="xs" p="md" m={0} bd={0} miw={0}>
      <Group gap="xs" mih={28}>
        <Text fw={600}>{name}</Text>
        {size !== undefined && <Tag tone={size === 0 ? "warn" : "neutral"}>{count(size, "cluster")}</Tag>}
        <Group gap={4} ml="auto">
          {others.length > 0 &&
            tools.map(({ label, Icon, disabled, result }) => (
              <ActionIcon
                key={label}
                variant="default"
                aria-label={label}
                title={label}
                disabled={disabled}
                onClick={() => edit({ stages: result })}
              >
                <Icon size={15} />
              </ActionIcon>
            ))}
        </Group>
      </Group>
      <Grid gap="sm">
        <Grid.Col span={{ base: 12, xs: 4 }}>
          <TextInput label="Stage name" required placeholder="Such as canary" {...input("id")} />
        </Grid.Col>
        <Grid.Col span={{ base: 12, xs: 8 }}>
          <FilterInput
            label="Stage filter"
            placeholder={last ? "All the clusters that are left" : "Such as labels.env = dev"}
            parent={draft.parent}
            {...input("filter")}
            onChange={(text) => set("filter", text)}
          />
        </Grid.Col>
        <Grid.Col span={{ base: 4, xs: 2 }}>
          <TextInput label="At a time" inputMode="numeric" {...input("maxConcurrent")} />
        </Grid.Col>
        <Grid.Col span={{ base: 4, xs: 2 }}>
          <TextInput label="May fail" inputMode="numeric" {...input("maxFailures")} />
        </Grid.Col>
        <Grid.Col span={{ base: 4, xs: 2 }}>
          <TextInput label="Soak" placeholder="As in 4h" {...input("soak")} />
        </Grid.Col>
        <Grid.Col span={{ base: 12, xs: 6 }}>
          <TextInput
            label="Approvers"
            placeholder="Such as group:sre, user:oncall@example.com"
            {...input("approvers")}
          />
        </Grid.Col>
      </Grid>
    </Stack>
  );
}
