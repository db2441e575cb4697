import { Anchor, Stack } from "@mantine/core";
import { Boxes } from "lucide-react";
import { Link } from "react-router";

import { Page, Panel } from "@/components/Page";
import { Empty, Loaded } from "@/components/states";
import { count } from "@/lib/words";

import { NewClusterButton } from "../clusters/NewClusterButton";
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
      actions={<NewClusterButton />}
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
