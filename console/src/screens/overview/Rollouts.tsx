import { FleetgateError, type Rollout, rolloutEnded } from "@fleetgate/client";
import { Progress } from "@mantine/core";

import { client } from "@/api/client";
import { collect, useApi } from "@/api/queries";
import { StateBadge, Tag } from "@/components/badges";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Loaded } from "@/components/states";

import { More, Row, Rows } from "./Rows";

const shown = 5;

/** Rollouts shows those that have not ended. */
export function Rollouts() {
  const rollouts = useApi(["listRollouts", "under way"], async (options) => {
    const places = await Promise.all(
      ["", "projects/-"].map((parent) => collect(client.allRollouts(parent, options)).catch(noneIfDenied)),
    );
    return places.flat().filter((rollout) => !rolloutEnded(rollout));
  });
  return (
    <Panel flush title="Rollouts" actions={<More to="/rollouts">All rollouts</More>}>
      <Loaded query={rollouts}>
        {(all) => (
          <Rows none="No rollout is under way.">
            {all.slice(0, shown).map((rollout) => (
              <RolloutRow key={rollout.name} rollout={rollout} />
            ))}
          </Rows>
        )}
      </Loaded>
    </Panel>
  );
}

/** The rollouts at the root are shown only to viewers of the root. */
function noneIfDenied(error: unknown): never[] {
  if (error instanceof FleetgateError && error.status === "PERMISSION_DENIED") {
    return [];
  }
  throw error;
}

function RolloutRow({ rollout: { name, state, status: { counts = {}, reason, message } = {} } }: { rollout: Rollout }) {
  const targets = Object.values(counts).reduce((sum, each) => sum + each, 0);
  const done = (counts.SUCCEEDED ?? 0) + (counts.SKIPPED ?? 0);
  return (
    <Row
      title={<ResourceLink name={name} />}
      badge={
        reason === "AWAITING_APPROVAL" ? (
          <Tag tone="warn" dot>
            Needs approval
          </Tag>
        ) : (
          <StateBadge state={state} />
        )
      }
    >
      {message}
      {targets > 0 && (
        <Progress
          mt={6}
          size="sm"
          value={(100 * done) / targets}
          aria-label={`${done} of ${targets} clusters are done`}
        />
      )}
    </Row>
  );
}
