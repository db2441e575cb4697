import type { Change } from "@fleetgate/client";
import { ArrowRight } from "lucide-react";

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

/** Changes shows each field with its old and its new value. */
export function Changes({ changes = [] }: { changes: Change[] | undefined }) {
  return (
    changes.length > 0 && (
      <ul className={classes.changes} aria-label="Changes">
        {changes.map(({ field, from, to }) => (
          <li key={field}>
            <code className={classes.field}>{field}</code>
            <span data-tone="bad">
              <Value value={from} />
            </span>
            <ArrowRight size={13} aria-label="becomes" />
            <span data-tone="good">
              <Value value={to} />
            </span>
          </li>
        ))}
      </ul>
    )
  );
}
