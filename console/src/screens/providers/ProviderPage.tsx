import type { Provider, Stored } from "@fleetgate/client";
import { SimpleGrid, Text } from "@mantine/core";
import { Pencil } from "lucide-react";
import { useParams } from "react-router";

import { client } from "@/api/client";
import { useClusterCounts } from "@/api/counts";
import { useApi } from "@/api/queries";
import { DeleteButton } from "@/change/DeleteButton";
import { EditDialog } from "@/change/EditDialog";
import { ActionButton } from "@/components/ActionButton";
import { Labels } from "@/components/badges";
import { HistoryButton } from "@/components/HistoryButton";
import { Notice } from "@/components/Notice";
import { Facts, Page, Panel } from "@/components/Page";
import { Loaded } from "@/components/states";
import { Time } from "@/components/Time";
import { quote } from "@/lib/filter";
import { count, sentence } from "@/lib/words";

import { PolicyPanel } from "../access/PolicyPanel";
import { ClusterHealth } from "../clusters/ClusterHealth";
import { AllowedProjects, Health, accountOf, toneOfCondition } from "./account";
import { Discovery } from "./Discovery";

export default function ProviderPage() {
  const { provider: id = "" } = useParams();
  const name = `providers/${id}`;
  const query = useApi(["getProvider", name], (options) => client.getProvider(name, options), { about: name });
  return (
    <Page
      title={id}
      crumbs={[{ label: "Providers", to: "/providers" }]}
      badges={query.data && <Health provider={query.data} />}
      description={query.data?.description}
      actions={query.data && <Actions provider={query.data} />}
    >
      <Loaded query={query}>
        {(provider) => (
          <>
            {provider.status?.conditions?.map(({ type, message, startTime }) => (
              <Notice key={type} tone={toneOfCondition(type)} title={sentence(type)}>
                {message}
                <Text fz="xs">
                  First seen <Time value={startTime} />
                </Text>
              </Notice>
            ))}
            <SimpleGrid cols={{ md: 2 }}>
              <Account provider={provider} />
              <ClusterHealth within={{ filter: `provider = ${quote(name)}` }} />
            </SimpleGrid>
            <Discovery provider={provider} />
            <PolicyPanel resource={name} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ provider }: { provider: Stored<Provider> }) {
  const { name } = provider;
  const read = () => client.getProvider(name);
  const clusters = useClusterCounts("provider")(name) ?? 0;
  return (
    <>
      <HistoryButton name={name} />
      <DeleteButton
        resource={provider}
        read={read}
        remove={(options) => client.deleteProvider(name, options)}
        blocked={clusters > 0 && `It still has ${count(clusters, "cluster")}.`}
      >
        Its roles go with it. Nothing in the account itself is touched.
      </DeleteButton>
      <ActionButton
        icon={Pencil}
        need={{ permission: "providers.update", on: "root" }}
        dialog={(close) => (
          <EditDialog
            resource={provider}
            read={read}
            update={(body, options) => client.updateProvider(name, body, options)}
            onClose={close}
          />
        )}
      >
        Edit
      </ActionButton>
    </>
  );
}

function Account({ provider }: { provider: Provider }) {
  const { gcp, aws, azure, credentials, regions, requestsPerSecond, labels } = provider;
  const { cloud, account } = accountOf(provider);
  return (
    <Panel title="Account">
      <Facts>
        {{
          [cloud]: account,
          "Open to": <AllowedProjects provider={provider} />,
          Credentials: credentials?.file ?? (credentials?.ambient ? "The server's own" : "None are sent"),
          Role: aws?.roleArn,
          Regions: regions?.join(", "),
          Endpoint: (gcp ?? aws ?? azure)?.endpoint,
          "Rate limit": requestsPerSecond ? `${count(requestsPerSecond, "call")} a second` : undefined,
          Labels: labels && <Labels labels={labels} />,
        }}
      </Facts>
    </Panel>
  );
}
