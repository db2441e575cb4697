import { type Change, FleetgateError } from "@fleetgate/client";
import { useRef, useState } from "react";

import { diff, writable } from "@/lib/diff";

/** What the dialog adds to a write. Most calls of the SDK take all three as options. */
export interface Write {
  validateOnly?: boolean;
  requestId?: string;
  reason?: string;
}

export interface ChangeOptions<Answer, Base> {
  /** Sends the write, first as a plan and then for real. Put the etag of `base` in it. */
  send: (write: Write, base: Base) => Promise<Answer>;
  /** The resource that is changed, as the person saw it, and how to read it again after a conflict. */
  base?: { resource: Base; read: () => Promise<Base> };
  /** Is true for a call that has no `validateOnly`. */
  unplanned?: boolean;
}

interface State<Answer> {
  /** Is set while the person reviews. One review has one request id, however often it is confirmed. */
  review?: { plan?: Answer; requestId: string };
  busy?: boolean;
  error?: Error;
  /** What someone else changed since the person began. */
  conflict?: Change[];
}

/** Avoids `crypto.randomUUID`, which a page served over plain HTTP lacks. */
const newRequestId = () => `console-${crypto.getRandomValues(new BigUint64Array(2)).join("-")}`;

/** Takes a write from its plan to its acceptance. */
export function useChange<Answer, Base extends object | undefined>({
  send,
  base,
  unplanned,
}: ChangeOptions<Answer, Base>) {
  const [state, setState] = useState<State<Answer>>({});
  // The watch must not move this on, or a write would undo a change that the person never saw.
  const [seen, setSeen] = useState(base?.resource as Base);
  const working = useRef(false);

  const afterFailure = async (failure: Error): Promise<State<Answer>> => {
    if (failure instanceof FleetgateError && failure.reason === "ETAG_MISMATCH" && base && seen) {
      const latest = await base.read().catch(() => undefined);
      if (latest) {
        setSeen(latest);
        return { conflict: diff(writable(seen), writable(latest)) };
      }
    }
    // After an outage the write may have been accepted, so only the same request id is safe to send.
    const inDoubt =
      failure instanceof FleetgateError &&
      ["UNAVAILABLE", "UNKNOWN", "DEADLINE_EXCEEDED", "INTERNAL"].includes(failure.status);
    return { error: failure, review: inDoubt ? state.review : undefined };
  };

  const attempt = async (work: () => Promise<State<Answer>>) => {
    if (working.current) {
      return;
    }
    working.current = true;
    setState({ review: state.review, busy: true });
    setState(await work().catch(afterFailure));
    working.current = false;
  };

  return {
    ...state,
    seen,
    back: () => setState({}),
    plan: () =>
      attempt(async () => ({
        review: { plan: unplanned ? undefined : await send({ validateOnly: true }, seen), requestId: newRequestId() },
      })),
    confirm: (reason: string, done: (answer: Answer) => void) =>
      attempt(async () => {
        done(await send({ requestId: state.review?.requestId, reason: reason.trim() || undefined }, seen));
        return { review: state.review, busy: true };
      }),
  };
}
