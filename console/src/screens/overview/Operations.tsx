import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import { StateBadge } from "@/components/badges";
import { operationState } from "@/components/operations";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Loaded } from "@/components/states";
import { quote } from "@/lib/filter";
import { shortName } from "@/lib/names";
import { withSearch } from "@/lib/url";
import { sentence } from "@/lib/words";

import { More, Row, Rows } from "./Rows";

const dayMs = 86_400_000;

const lists = {
  running: { title: "Running operations", none: "Nothing is running.", filter: () => "done = false" },
  failed: {
    title: "Failed in the last day",
    none: "No operation has failed.",
    filter: () => `failed = true AND create_time > ${quote(new Date(Date.now() - dayMs).toISOString())}`,
  },
};

/** Operations shows the newest that are running, or that have failed. */
export function Operations({ that }: { that: keyof typeof lists }) {
  const { title, none, filter } = lists[that];
  const query = useApi(["listOperations", that], (options) =>
    client.listOperations("projects/-", { ...options, filter: filter(), pageSize: 4 }),
  );
  return (
    <Panel flush title={title} actions={<More to={withSearch("/operations", { filter: filter() })}>Show all</More>}>
      <Loaded query={query}>
        {({ operations = [] }) => (
          <Rows none={none}>
            {operations.map((operation) => {
              const { name, error, metadata: { verb, target, statusMessage } = {} } = operation;
              return (
                <Row
                  key={name}
                  badge={<StateBadge state={operationState(operation)} />}
                  title={
                    <ResourceLink name={name}>
                      {sentence(verb)} {shortName(target)}
                    </ResourceLink>
                  }
                >
                  {error?.message ?? statusMessage}
                </Row>
              );
            })}
          </Rows>
        )}
      </Loaded>
    </Panel>
  );
}
