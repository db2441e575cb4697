import { Anchor, Stack } from "@mantine/core";
import { Boxes, Plus } from "lucide-react";
import { Link } from "react-router";

import { anyProject } from "@/api/permissions";
import { ActionButton } from "@/components/ActionButton";
import { Page, Panel } from "@/components/Page";
import { Empty, Loaded } from "@/components/states";
import { count } from "@/lib/words";

import { byRelease, total, useSummary } from "../clusters/summary";
import { Failing } from "./Failing";
import { Figures } from "./Figures";
import { Operations } from "./Operations";
import classes from "./Overview.module.css";
import { Projects } from "./Projects";
import { Rollouts } from "./Rollouts";
import { Versions } from "./Versions";

export default function Overview() {
  const releases = useSummary({}, byRelease);
  const fleet = releases.data;
  return (
    <Page
      title="Overview"
      description={
        fleet ? (
          <Anchor component={Link} to="/clusters" c="dimmed">
            {count(total(fleet.groups), "cluster")} with {count(total(fleet.groups, "nodes"), "node")}
          </Anchor>
        ) : (
          "\u00a0"
        )
      }
      actions={
        <ActionButton
          variant="filled"
          icon={Plus}
          need={{ permission: "clusters.create", on: anyProject }}
          to="/new-cluster"
        >
          New cluster
        </ActionButton>
      }
    >
      <Figures />
      <div className={classes.columns}>
        <Stack miw={0}>
          <Panel title="Versions by platform">
            <Loaded query={releases}>
              {({ groups, truncated }) =>
                groups ? (
                  <Versions groups={groups} truncated={truncated} />
                ) : (
                  <Empty icon={Boxes} title="No clusters yet">
                    Create one, or import running ones from{" "}
                    <Anchor component={Link} to="/providers" underline="always">
                      a provider
                    </Anchor>
                    .
                  </Empty>
                )
              }
            </Loaded>
          </Panel>
          <Projects />
        </Stack>
        <Stack miw={0}>
          <Failing />
          <Rollouts />
          <Operations that="running" />
          <Operations that="failed" />
        </Stack>
      </div>
    </Page>
  );
}
