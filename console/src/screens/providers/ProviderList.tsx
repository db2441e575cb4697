import type { Provider } from "@fleetgate/client";
import { Cloud, Plus } from "lucide-react";

import { client } from "@/api/client";
import { useClusterCounts } from "@/api/counts";
import { usePaging } from "@/api/paging";
import { CreateDialog } from "@/change/CreateDialog";
import { ActionButton } from "@/components/ActionButton";
import { Cell, CountLink } from "@/components/Cell";
import { type Column, PagedTable } from "@/components/DataTable";
import { Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";
import { quote } from "@/lib/filter";
import { withSearch } from "@/lib/url";
import { count } from "@/lib/words";

import { AllowedProjects, Health, accountOf } from "./account";

const example = `# Keep one of these four accounts.
gcp: { project: my-project }
# aws: { accountId: "123456789012" }    # and regions: [eu-west-1]
# azure: { subscriptionId: 00000000-0000-0000-0000-000000000000, resourceGroup: clusters }
# openstack: { cloud: my-cloud }

# A file in the server's --credentials-dir. Never paste a secret here.
credentials: { file: my-project.json }

# The projects that may create clusters here, such as projects/shop, or "*".
allowedProjects: []
`;

export default function ProviderList() {
  const paging = usePaging(
    ["listProviders"],
    (page) => client.listProviders(page),
    (answer) => answer.providers,
  );
  const clustersOn = useClusterCounts("provider");
  const columns: Column<Provider>[] = [
    {
      header: "Provider",
      cell: ({ name, description }) => (
        <Cell note={description}>
          <ResourceLink name={name} />
        </Cell>
      ),
    },
    {
      header: "Account",
      from: "sm",
      cell: (provider) => <Cell note={accountOf(provider).account}>{accountOf(provider).cloud}</Cell>,
    },
    { header: "Health", cell: (provider) => <Health provider={provider} /> },
    { header: "Open to", from: "md", cell: (provider) => <AllowedProjects provider={provider} most={3} /> },
    {
      header: "In use",
      from: "xs",
      cell: ({ name = "" }) => (
        <CountLink
          value={clustersOn(name)}
          words={(n) => count(n, "cluster")}
          to={withSearch("/clusters", { filter: `provider = ${quote(name)}` })}
        />
      ),
    },
  ];
  return (
    <Page
      title="Providers"
      description="The cloud accounts that clusters run in."
      actions={
        <ActionButton
          variant="filled"
          icon={Plus}
          need={{ permission: "providers.create", on: "root" }}
          dialog={(close) => (
            <CreateDialog
              noun="provider"
              title="New provider"
              example={example}
              create={(providerId, body, write) => client.createProvider(body, { ...write, providerId })}
              onClose={close}
            />
          )}
        >
          New provider
        </ActionButton>
      }
    >
      <Panel flush>
        <PagedTable
          label="Providers"
          paging={paging}
          columns={columns}
          empty={
            <Empty icon={Cloud} title="No provider that you can see">
              You see the providers that your projects may use.
            </Empty>
          }
        />
      </Panel>
    </Page>
  );
}
