import {
  type Caller,
  type Rollout,
  type RolloutStage,
  type RolloutStatusStage,
  type Stored,
  rolloutEnded,
} from "@fleetgate/client";
import { Group, Text } from "@mantine/core";
import { Check, Funnel, Gauge, Hourglass, UserCheck } from "lucide-react";

import { useCaller } from "@/api/caller";
import { Tag, type Tone } from "@/components/badges";
import { Value } from "@/components/Changes";
import { formatDuration } from "@/lib/duration";
import { quote } from "@/lib/filter";
import { count, personName } from "@/lib/words";

import { Progress } from "./Progress";
import classes from "./rollouts.module.css";
import { VerbButton } from "./VerbButton";
import { reasons } from "./words";

export function Stages({ rollout }: { rollout: Stored<Rollout> }) {
  return (
    <ol className={classes.stages} aria-label="Stages">
      {rollout.status?.stages?.map((status, index) => (
        <Stage key={status.id} rollout={rollout} index={index} stage={rollout.stages?.[index] ?? {}} status={status} />
      ))}
    </ol>
  );
}

interface StageProps {
  rollout: Stored<Rollout>;
  index: number;
  stage: RolloutStage;
  status: RolloutStatusStage;
}

function Stage({ rollout, index, stage, status }: StageProps) {
  const { id = "", approver, endTime, counts } = status;
  const { filter, maxConcurrent, maxFailures = 0, approvers = [] } = stage;
  const { tone, label, current } = standing(rollout, status);
  const soak = formatDuration(stage.soak);
  const caller = useCaller().data;
  const who = approvers.map((member) => personName(member)).join(" or ");
  return (
    <li className={classes.stage} data-tone={tone} aria-label={`Stage ${id}`} aria-current={current && "step"}>
      <Group gap="xs">
        <span className={classes.number}>{endTime ? <Check size={14} /> : index + 1}</span>
        <Text fw={600} flex={1} truncate>
          {id}
        </Text>
        <Tag tone={tone}>{label}</Tag>
      </Group>
      <Progress counts={counts} />
      <ul className={classes.rules}>
        <li>
          <Funnel size={14} />
          <span>{filter ? <Value value={filter} /> : index > 0 ? "All the other clusters" : "All the clusters"}</span>
        </li>
        <li>
          <Gauge size={14} />
          {maxConcurrent || 1} at a time;{" "}
          {maxFailures > 0 ? `allows ${count(maxFailures, "failure")}` : "any failure pauses it"}
        </li>
        {soak && (
          <li>
            <Hourglass size={14} />
            Soaks for {soak}
          </li>
        )}
        {who && (
          <li>
            <UserCheck size={14} />
            {approver ? `Approved by ${personName(approver)}` : `Needs the approval of ${who}`}
          </li>
        )}
      </ul>
      {who && !approver && !rolloutEnded(rollout) && rollout.state !== "PLANNING" && (
        <VerbButton
          rollout={rollout}
          verb="approve"
          about={{ stage: id }}
          mt="auto"
          variant={current && rollout.state === "RUNNING" ? "filled" : "default"}
          blocked={caller && !approvers.some((member) => includes(member, caller)) && `Only ${who} can approve it.`}
          label="Approve"
          aria-label={`Approve ${id}`}
          title={`Approve the stage ${id}`}
          summary="The stage begins as soon as its turn has come. An approval cannot be taken back."
          releases={`stage = ${quote(id)} AND state = PENDING`}
        />
      )}
    </li>
  );
}

function standing(rollout: Rollout, stage: RolloutStatusStage): { tone: Tone; label: string; current?: true } {
  const { state, status } = rollout;
  if (stage.endTime) {
    return stage.counts?.FAILED ? { tone: "warn", label: "Passed with failures" } : { tone: "good", label: "Passed" };
  }
  if (rolloutEnded(rollout)) {
    return { tone: "neutral", label: stage.startTime ? "Stopped" : "Not reached" };
  }
  if (stage.id !== status?.stage || (state !== "RUNNING" && state !== "PAUSED")) {
    return { tone: "neutral", label: "Not begun" };
  }
  if (state === "PAUSED") {
    return { tone: status?.reason === "TOO_MANY_FAILURES" ? "bad" : "warn", label: "Paused", current: true };
  }
  const reason = status?.reason;
  return {
    tone: reason && reason !== "SOAKING" ? "warn" : "busy",
    label: reason ? reasons[reason] : "Running",
    current: true,
  };
}

/** Returns whether an IAM member stands for the caller. The server has the last word. */
function includes(member: string, { principal = "", groups = [] }: Caller): boolean {
  if (member.startsWith("domain:")) {
    return principal.toLowerCase().endsWith(`@${member.slice(member.lastIndexOf(":") + 1).toLowerCase()}`);
  }
  return ["allAuthenticatedUsers", principal, ...groups.map((group) => `group:${group}`)].includes(member);
}
