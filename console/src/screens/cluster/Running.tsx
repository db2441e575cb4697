import { Group, Stack, Text } from "@mantine/core";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import { StateBadge } from "@/components/badges";
import { Notice } from "@/components/Notice";
import { Steps, operationState } from "@/components/operations";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Time } from "@/components/Time";
import { allOf, quote } from "@/lib/filter";
import { describeName, projectOf } from "@/lib/names";
import { personName, sentence } from "@/lib/words";

/** Returns the filter for the operations or events of a cluster and its pools. */
export function familyFilter(cluster: string): string {
  return `target = ${quote(cluster)} OR target = ${quote(`${cluster}/*`)}`;
}

function useOperations(cluster: string, filter: string, pageSize: number) {
  return useApi(
    ["listOperations", cluster, filter],
    (options) =>
      client.listOperations(projectOf(cluster), {
        ...options,
        filter: allOf(familyFilter(cluster), filter),
        pageSize,
      }),
    { about: cluster },
  ).data?.operations;
}

/** Running shows the unfinished operations of a cluster and its pools, and says so if the last one failed. */
export function Running({ cluster }: { cluster: string }) {
  const running = useOperations(cluster, "done = false", 10);
  const [last] = useOperations(cluster, "done = true", 1) ?? [];
  return (
    <>
      {/* A failed create is a condition too. */}
      {last && operationState(last) === "FAILED" && last.metadata?.verb !== "create" && (
        <Notice
          tone="bad"
          title={
            <ResourceLink name={last.name} c="inherit" fw="inherit" underline="always">
              The last operation failed
            </ResourceLink>
          }
        >
          {last.error?.message}
        </Notice>
      )}
      {running && (
        <Panel title="Running operations">
          <Stack gap="lg">
            {running.toReversed().map((operation) => {
              const { verb, target = "", requester, createTime, statusMessage, steps } = operation.metadata ?? {};
              return (
                <Stack key={operation.name} gap={8}>
                  <Group gap="xs">
                    <ResourceLink name={operation.name}>
                      {sentence(verb)} {describeName(target)}
                    </ResourceLink>
                    <StateBadge state={operationState(operation)} />
                    <Text span c="dimmed" fz={13}>
                      {personName(requester)}, <Time value={createTime} />
                    </Text>
                  </Group>
                  {operationState(operation) === "WAITING" && <Text c="dimmed">{statusMessage}</Text>}
                  <Steps steps={steps} />
                </Stack>
              );
            })}
          </Stack>
        </Panel>
      )}
    </>
  );
}
