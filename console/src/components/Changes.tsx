import type { Change } from "@fleetgate/client";
import { ArrowRight } from "lucide-react";

import { diff, isFields, jsonPath } from "@/lib/diff";

import classes from "./Changes.module.css";

/** Value shows a field's JSON value. */
export function Value({ value, unset = "not set" }: { value: unknown; unset?: string }) {
  if (value === undefined || value === null) {
    return <span className={classes.unset}>{unset}</span>;
  }
  return (
    <code className={classes.value}>
      {typeof value === "string" && value ? value : JSON.stringify(value, null, 1).replaceAll(/\n */g, " ")}
    </code>
  );
}

/** The server reports free JSON, such as a blueprint's cluster, as one change. */
function inParts(change: Change): Change[] {
  const { field, from, to } = change;
  return isFields(from) && isFields(to) ? diff(from, to, `${field}.`) : [change];
}

/** Changes shows each field with its old and its new value, unless the server keeps those private. */
export function Changes({ changes = [] }: { changes: Change[] | undefined }) {
  return (
    changes.length > 0 && (
      <ul className={classes.changes} aria-label="Changes">
        {changes.flatMap(inParts).map(({ field, from, to }) => (
          <li key={field}>
            <code className={classes.field}>{jsonPath(field)}</code>
            {from === undefined && to === undefined ? (
              <span className={classes.unset}>changed</span>
            ) : (
              <>
                <span data-tone="bad">
                  <Value value={from} />
                </span>
                <ArrowRight size={13} aria-label="becomes" />
                <span data-tone="good">
                  <Value value={to} />
                </span>
              </>
            )}
          </li>
        ))}
      </ul>
    )
  );
}
