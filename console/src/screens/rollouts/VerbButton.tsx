import type { Rollout, RolloutTarget, StepImpact, Stored } from "@fleetgate/client";
import { List, Stack, Text } from "@mantine/core";
import { type ComponentProps, useState } from "react";

import { client } from "@/api/client";
import { collect } from "@/api/queries";
import { ChangeDialog } from "@/change/ChangeDialog";
import type { Write } from "@/change/useChange";
import { ActionButton } from "@/components/ActionButton";
import { Notice } from "@/components/Notice";
import { impacts } from "@/components/operations";
import { idOf, shortName } from "@/lib/names";
import { count } from "@/lib/words";

import { type Verb, steer } from "./api";

interface Props extends ComponentProps<typeof ActionButton> {
  rollout: Stored<Rollout>;
  verb: Verb;
  about?: { stage?: string; cluster?: string };
  label: string;
  /** The dialog's title. The default is the label and the rollout's id. */
  title?: string;
  summary: string;
  /** A filter of the targets that the verb lets the rollout change. Its plan is what would happen to them. */
  releases?: string;
}

/** VerbButton sends one of a rollout's verbs, after a review. */
export function VerbButton({ rollout: { name }, verb, about, label, title, summary, releases, ...button }: Props) {
  const [destroys, setDestroys] = useState(false);
  const send = async (write: Write) => {
    await steer(name, verb, write, about);
    if (!write.validateOnly || !releases) {
      return undefined;
    }
    const targets = await collect(client.allRolloutTargets(name, { filter: releases, pageSize: 1000 }));
    setDestroys(targets.some((target) => target.impacts?.includes("DESTROYS")));
    return targets;
  };
  return (
    <ActionButton
      {...button}
      dialog={(close) => (
        <ChangeDialog
          title={title ?? `${label} ${idOf(name)}`}
          confirm={label}
          dismiss={verb === "cancel" ? "Keep it" : undefined}
          summary={summary}
          destroys={destroys ? idOf(name) : undefined}
          send={send}
          renderPlan={(targets) => targets && <Consequences targets={targets} />}
          onClose={close}
        />
      )}
    >
      {label}
    </ActionButton>
  );
}

const shownWarnings = 5;

function Consequences({ targets }: { targets: RolloutTarget[] }) {
  const felt = Object.entries(impacts)
    .map(([impact, words]) => ({
      ...words,
      impact,
      clusters: targets.filter((target) => target.impacts?.includes(impact as StepImpact)).length,
    }))
    .filter(({ clusters }) => clusters > 0);
  const warnings = targets.flatMap(({ cluster, warnings: own = [] }) =>
    own.map((text) => `${shortName(cluster)}: ${text}`),
  );
  return (
    <Stack gap="xs">
      <Text fw={600}>{count(targets.length, "cluster")} will be changed.</Text>
      {felt
        .filter(({ impact }) => impact !== "IN_PLACE" || felt.length === 1)
        .map(({ impact, tone, label, meaning, clusters }) => (
          <Notice key={impact} tone={tone} title={`${label}: ${count(clusters, "cluster")}`}>
            {meaning}
          </Notice>
        ))}
      {warnings.length > 0 && (
        <Notice tone="warn" title={`The plan has ${count(warnings.length, "warning")}`}>
          <List>
            {warnings.slice(0, shownWarnings).map((warning) => (
              <List.Item key={warning}>{warning}</List.Item>
            ))}
          </List>
          {warnings.length > shownWarnings && "The table of clusters has the rest."}
        </Notice>
      )}
    </Stack>
  );
}
