import { Group, NativeSelect, Radio, SimpleGrid, Stack, TextInput } from "@mantine/core";

import { useBlueprintChoices } from "@/api/choices";
import type { FieldError } from "@/change/fieldErrors";
import { Panel } from "@/components/Page";
import { YamlEditor } from "@/components/Yaml";
import { quote } from "@/lib/filter";
import { shortName } from "@/lib/names";
import { scopes } from "@/screens/rollouts/words";

import type { Draft, DraftProps } from "./draft";
import { codeInput } from "./FilterInput";

type Props = DraftProps & { errorOf: FieldError };

const changes = {
  upgrade: { label: "Upgrade Kubernetes", Fields: UpgradeFields },
  patch: { label: "Set some fields", Fields: PatchFields },
  blueprint: { label: "Move to a blueprint", Fields: BlueprintFields },
};

export function ChangeFields(props: Props) {
  const { draft, edit } = props;
  const { Fields } = changes[draft.change];
  return (
    <Panel title="What it changes">
      <Stack gap="md">
        <Radio.Group aria-label="Change" value={draft.change} onChange={(change) => edit({ change })}>
          <Group gap="lg">
            {Object.entries(changes).map(([value, { label }]) => (
              <Radio key={value} value={value} label={label} />
            ))}
          </Group>
        </Radio.Group>
        <Fields {...props} />
      </Stack>
    </Panel>
  );
}

function UpgradeFields({ draft, edit, errorOf }: Props) {
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      <TextInput
        label="Version"
        required
        description="A release, or 1.34 for the newest of that minor."
        value={draft.version}
        error={errorOf("upgrade.version")}
        onChange={(event) => edit({ version: event.currentTarget.value })}
      />
      <NativeSelect
        label="Upgrade"
        description="Clusters move one minor version at a time."
        value={draft.scope}
        data={Object.entries(scopes).map(([value, label]) => ({ value, label }))}
        onChange={(event) => edit({ scope: event.currentTarget.value as Draft["scope"] })}
      />
    </SimpleGrid>
  );
}

const patchExamples = {
  cluster: "labels:\n  cost-center: '4711'",
  nodePool: "gke:\n  management:\n    autoRepair: true",
};

function PatchFields({ draft, edit, errorOf }: Props) {
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NativeSelect
          label="Set them on"
          value={draft.patchOf}
          data={[
            { value: "cluster", label: "Each cluster" },
            { value: "nodePool", label: "The node pools of each cluster" },
          ]}
          onChange={(event) => edit({ patchOf: event.currentTarget.value as Draft["patchOf"] })}
        />
        {draft.patchOf === "nodePool" && (
          <TextInput
            {...codeInput}
            label="Node pool filter"
            placeholder="All node pools"
            value={draft.poolFilter}
            error={errorOf("patch.nodePoolFilter")}
            onChange={(event) => edit({ poolFilter: event.currentTarget.value })}
          />
        )}
      </SimpleGrid>
      <YamlEditor
        label="New values"
        description="Spec fields, labels and annotations, in YAML or JSON. Write null to unset one."
        placeholder={patchExamples[draft.patchOf]}
        value={draft.patch}
        error={errorOf(`patch.${draft.patchOf}`)?.replaceAll(/^rollout\.patch\.\w+\./gm, "")}
        onChange={(patch) => edit({ patch })}
      />
      <TextInput
        {...codeInput}
        label="Update mask"
        description="Only to replace a whole block or map: its paths, with commas between them."
        value={draft.updateMask}
        error={errorOf("patch.updateMask")}
        onChange={(event) => edit({ updateMask: event.currentTarget.value })}
      />
    </>
  );
}

const usersOf = (blueprint: string) => blueprint && `blueprint.name = ${quote(blueprint)}`;

function BlueprintFields({ draft, edit, errorOf }: Props) {
  const { data: blueprints = [], error } = useBlueprintChoices(draft.parent);
  const newest = blueprints.find(({ name }) => name === draft.blueprint)?.revision;
  // Without a filter, every cluster would move to it, also those of other blueprints and platforms.
  const choose = (blueprint: string) =>
    edit({
      blueprint,
      revision: "",
      filter: ["", usersOf(draft.blueprint)].includes(draft.filter.trim()) ? usersOf(blueprint) : draft.filter,
    });
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      <NativeSelect
        label="Blueprint"
        required
        description="Every cluster that the filter matches moves to it."
        value={draft.blueprint}
        data={[...new Set(["", ...blueprints.map(({ name }) => name), draft.blueprint])].map((value) => ({
          value,
          label: shortName(value) || "Choose one",
        }))}
        error={error?.message ?? errorOf("blueprint.name")}
        onChange={(event) => choose(event.currentTarget.value)}
      />
      <TextInput
        label="Revision"
        inputMode="numeric"
        description="Leave it empty for the newest."
        placeholder={newest?.toString()}
        value={draft.revision}
        error={errorOf("blueprint.revision")}
        onChange={(event) => edit({ revision: event.currentTarget.value })}
      />
    </SimpleGrid>
  );
}
