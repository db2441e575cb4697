import type { Event, EventType } from "@fleetgate/client";
import { Text } from "@mantine/core";
import { ScrollText } from "lucide-react";

import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { collectionOf } from "@/lib/names";
import { count, personName, sentence } from "@/lib/words";

import { Tag, type Tone } from "./badges";
import { Changes } from "./Changes";
import { Pager } from "./DataTable";
import classes from "./EventLog.module.css";
import { ResourceLink } from "./ResourceLink";
import { Empty, Loaded } from "./states";
import { Time } from "./Time";

const tones: Partial<Record<EventType, Tone>> = {
  CREATED: "good",
  IMPORTED: "good",
  UPDATED: "busy",
  RECONCILE_REQUESTED: "busy",
  REPLACE_REQUESTED: "busy",
  POLICY_CHANGED: "busy",
  DELETE_REQUESTED: "warn",
  DELETED: "warn",
  CANCEL_REQUESTED: "warn",
  EXPIRING: "warn",
  APPROVAL_NEEDED: "warn",
  REFUSED: "bad",
  GUARDRAIL_DENIED: "bad",
  DELIVERY_FAILED: "bad",
};

const changesShown = 4;

interface Props {
  /** A project, or `""` for the whole log. */
  parent: string;
  filter?: string;
  /** Leaves out what the page of an operation already says. */
  ofOperation?: boolean;
}

/** EventLog lists events, newest first: who changed what, and why. */
export function EventLog({ parent, filter = "", ofOperation }: Props) {
  const paging = usePaging(
    ["listEvents", parent, filter],
    (page) => (parent ? client.listEvents(parent, { ...page, filter }) : client.listAllEvents({ ...page, filter })),
    (answer) => answer.events,
    { pageSize: 25, about: parent === "projects/-" ? undefined : parent },
  );
  return (
    <div aria-busy={paging.query.isPlaceholderData}>
      <Loaded query={paging.query}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={ScrollText} title="No event matches">
              You see the events of what you may view, for as long as the server keeps them.
            </Empty>
          ) : (
            <ol className={classes.log} aria-label="Events">
              {items.map((event) => (
                <Entry key={event.name} event={event} linkOperation={!ofOperation} />
              ))}
            </ol>
          )
        }
      </Loaded>
      <Pager paging={paging} />
    </div>
  );
}

function Entry({ event, linkOperation }: { event: Event; linkOperation: boolean }) {
  const { type, target = "", actor, operation, changes = [], message, error, reason } = event;
  return (
    <li className={classes.entry}>
      <div className={classes.type}>
        <Tag tone={error ? "bad" : type && tones[type]}>{error ? "Failed" : sentence(type)}</Tag>
      </div>
      <div className={classes.what}>
        <div>
          <Text span c="dimmed">
            {sentence(collectionOf(target).slice(0, -1))}
          </Text>{" "}
          <ResourceLink name={target} />
        </div>
        {(error ?? message) && <div>{error?.message ?? message}</div>}
        <Changes changes={changes.slice(0, changesShown)} />
        {changes.length > changesShown && (
          <details>
            <summary>{count(changes.length - changesShown, "more change")}</summary>
            <Changes changes={changes.slice(changesShown)} />
          </details>
        )}
        {reason && (linkOperation || actor !== "fleetgate") && <q className={classes.reason}>{reason}</q>}
      </div>
      <div className={classes.who}>
        <span className={classes.actor}>{personName(actor)}</span>
        <span>
          <Time value={event.time} exact={!linkOperation} />
          {linkOperation && operation && type !== "OPERATION_DELETED" && (
            <>
              {" · "}
              <ResourceLink name={operation}>Operation</ResourceLink>
            </>
          )}
        </span>
      </div>
    </li>
  );
}
