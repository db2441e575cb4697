import { type Rollout, type Stored, rolloutEnded } from "@fleetgate/client";
import { Ban, Copy, Pause, Play } from "lucide-react";

import { DeleteButton } from "@/change/DeleteButton";
import { ActionButton } from "@/components/ActionButton";
import { HistoryButton } from "@/components/HistoryButton";
import { idOf, parentOf } from "@/lib/names";
import { withSearch } from "@/lib/url";

import { deleteRollout, getRollout } from "./api";
import { VerbButton } from "./VerbButton";

/** Actions has the buttons that a rollout's state allows. */
export function Actions({ rollout }: { rollout: Stored<Rollout> }) {
  const { name, state } = rollout;
  const [id, parent] = [idOf(name), parentOf(name)];
  const update = { permission: "rollouts.update", on: parent };
  return (
    <>
      <HistoryButton name={name} />
      <ActionButton
        icon={Copy}
        need={{ permission: "rollouts.create", on: parent }}
        to={withSearch("/new-rollout", { from: name })}
      >
        Copy
      </ActionButton>
      {state === "RUNNING" || state === "PAUSED" || (
        <DeleteButton
          resource={rollout}
          read={() => getRollout(name)}
          remove={(options) => deleteRollout(name, options)}
        >
          The rollout and its record of progress are removed. No cluster changes.
        </DeleteButton>
      )}
      {rolloutEnded(rollout) || (
        <VerbButton
          rollout={rollout}
          verb="cancel"
          icon={Ban}
          need={update}
          label="Cancel rollout"
          title={`Cancel ${id}`}
          summary="This ends the rollout for good. Operations that are running finish, and nothing is rolled back."
        />
      )}
      {state === "RUNNING" && (
        <VerbButton
          rollout={rollout}
          verb="pause"
          icon={Pause}
          need={update}
          label="Pause"
          summary="Nothing new starts until someone resumes the rollout. Operations that are running finish."
        />
      )}
      {state === "PAUSED" && (
        <VerbButton
          rollout={rollout}
          verb="resume"
          icon={Play}
          need={update}
          variant="filled"
          label="Resume"
          summary="The rollout goes on in your name, and tries the failed clusters of its present stage again."
          releases={`state = PENDING OR state = WAITING OR (state = FAILED AND stage = "${rollout.status?.stage}")`}
        />
      )}
      {(state === "PLANNING" || state === "PLANNED") && (
        <VerbButton
          rollout={rollout}
          verb="start"
          icon={Play}
          need={update}
          variant="filled"
          blocked={state === "PLANNING" && "Its plan is not ready yet."}
          label="Start"
          summary="The rollout changes its clusters in your name, one stage after another. Nothing is rolled back."
          releases="state = PENDING"
        />
      )}
    </>
  );
}
