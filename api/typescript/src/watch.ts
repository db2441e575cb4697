import { type Failure, fromFailure, hasReason } from "./errors.js";
import type { Event, WatchEventsResponse } from "./generated/schema.js";
import { IdleTimer } from "./idle.js";
import { isTransient, pause } from "./retry.js";
import { overNetwork } from "./transport.js";
import type { CallOptions } from "./types.js";

/** What to watch, and from where. */
export interface WatchOptions extends CallOptions {
  /** An AIP-160 filter, such as `type = CREATED`. */
  filter?: string;
  /** Where to start: the token of a list or of an event. Without one, the watch starts now. */
  resumeToken?: string;
  /**
   * How many milliseconds the server may stay silent before the watch resumes on a new connection.
   * The default is 45,000. A healthy server sends something at least every 15 seconds.
   */
  idleTimeoutMs?: number;
  /** Is called with true when the server starts to answer, and with false whenever a connection ends or fails. */
  onConnection?: (connected: boolean) => void;
}

/** A longer delay makes `setTimeout` fire at once. */
const maxTimeoutMs = 2 ** 31 - 1;

/** Yields events from the streams that `open` returns, and opens another when one breaks. */
export async function* watch(
  open: (options: WatchOptions) => Promise<Response>,
  { idleTimeoutMs = 45_000, onConnection, signal, ...from }: WatchOptions,
): AsyncGenerator<Event, void> {
  if (!(idleTimeoutMs > 0)) {
    throw new RangeError("idleTimeoutMs must be above 0");
  }
  for (let failures = 1; ; failures++) {
    let heard = false;
    let cause: unknown;
    const idle = new IdleTimer(Math.min(idleTimeoutMs, maxTimeoutMs), signal);
    try {
      const response = await idle.during(open({ ...from, signal: idle.signal }));
      for await (const line of lines(response, idle)) {
        const message = JSON.parse(line) as WatchEventsResponse & { error?: Failure };
        if (message.error) {
          throw fromFailure(message.error);
        }
        from.resumeToken = message.resumeToken;
        if (!heard) {
          onConnection?.(true);
        }
        heard = true;
        failures = 0;
        if (message.event) {
          yield message.event;
        }
      }
    } catch (error) {
      const tokenExpired = heard && hasReason(error, "UNAUTHENTICATED");
      if (!isTransient(error) && !hasReason(error, "WATCH_TOO_SLOW") && !tokenExpired) {
        throw error;
      }
      cause = error;
    } finally {
      idle.close();
    }
    onConnection?.(false);
    await pause(failures, cause, signal);
  }
}

/** Yields whole lines only: one that a broken connection cut short is sent again after resuming. */
async function* lines(response: Response, idle: IdleTimer): AsyncGenerator<string, void> {
  // Not every browser can iterate over a stream.
  const reader = (response.body ?? new Blob().stream()).getReader();
  const decoder = new TextDecoder();
  try {
    for (let partial = ""; ;) {
      const { done, value } = await idle.during(overNetwork(reader.read(), idle.signal));
      if (done) {
        return;
      }
      const whole = (partial + decoder.decode(value, { stream: true })).split("\n");
      partial = whole.pop() ?? "";
      for (const line of whole) {
        idle.signal.throwIfAborted();
        yield line;
      }
    }
  } finally {
    await reader.cancel().catch(() => undefined); // It fails if the connection is gone already.
  }
}
