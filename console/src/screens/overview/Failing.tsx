import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import { StateBadge } from "@/components/badges";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Loaded } from "@/components/states";

import { listPath, views } from "../clusters/search";
import { More, Row, Rows } from "./Rows";

/** Failing names the first clusters that are in trouble, with what their platform says. */
export function Failing() {
  const failing = useApi(["listClusters", "failing"], (options) =>
    client.listClusters("projects/-", { ...options, filter: views.failing.filter(), pageSize: 5 }),
  );
  return (
    <Panel
      flush
      title="Failing now"
      actions={failing.data?.nextPageToken && <More to={listPath({ show: "failing" })}>Show all</More>}
    >
      <Loaded query={failing}>
        {({ clusters = [], nextPageToken }) => (
          <Rows none={nextPageToken ? "None among the first clusters." : "No cluster is failing."}>
            {clusters.map(({ name, state, status }) => (
              <Row key={name} title={<ResourceLink name={name} />} badge={<StateBadge state={state} />}>
                {status?.conditions?.map(({ message }) => message).join(" · ")}
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Panel>
  );
}
