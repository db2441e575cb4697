import { Button } from "@mantine/core";
import { Compass, TriangleAlert } from "lucide-react";
import { Link, useRouteError } from "react-router";

import { Page, Panel } from "@/components/Page";
import { Empty } from "@/components/states";

export function NotFound() {
  return (
    <Page title="Not found">
      <Panel>
        <Empty
          icon={Compass}
          title="There is no such page"
          action={
            <Button component={Link} to="/">
              Go to the overview
            </Button>
          }
        />
      </Panel>
    </Page>
  );
}

/** The usual cause is an upgrade of the server, which takes away the files that this page would load. */
export function Crashed() {
  const error = useRouteError();
  return (
    <Page title="Something went wrong">
      <Panel>
        <Empty
          icon={TriangleAlert}
          title="This page could not be shown"
          action={<Button onClick={() => location.reload()}>Reload</Button>}
        >
          {String(error)}
        </Empty>
      </Panel>
    </Page>
  );
}
