import { type Failure, fromFailure, hasReason } from "./errors.js";
import type { Event, WatchEventsResponse } from "./generated/schema.js";
import { isPassing, pause } from "./retry.js";
import { type CallOptions, overNetwork } from "./transport.js";

/** What to watch, and from where. */
export interface WatchOptions extends CallOptions {
  /** An AIP-160 filter, such as `type = CREATED`. */
  filter?: string;
  /** Where to start: the token of a list or of an event. Without one, the watch starts now. */
  resumeToken?: string;
}

/** Yields events from the streams that `open` returns, and opens another when one breaks. */
export async function* watch(
  open: (options: WatchOptions) => Promise<Response>,
  options: WatchOptions,
): AsyncGenerator<Event, void> {
  const from = { ...options };
  for (let failures = 1; ; failures++) {
    let heard = false;
    let cause: unknown;
    try {
      for await (const line of lines(await open(from), options.signal)) {
        const message = JSON.parse(line) as WatchEventsResponse & { error?: Failure };
        if (message.error) {
          throw fromFailure(message.error);
        }
        from.resumeToken = message.resumeToken;
        heard = true;
        failures = 0;
        if (message.event) {
          yield message.event;
        }
      }
    } catch (error) {
      const tokenExpired = heard && hasReason(error, "UNAUTHENTICATED");
      if (!isPassing(error) && !hasReason(error, "WATCH_TOO_SLOW") && !tokenExpired) {
        throw error;
      }
      cause = error;
    }
    await pause(failures, cause, options.signal);
  }
}

/** Yields whole lines only: one that a broken connection cut short is sent again after resuming. */
async function* lines(response: Response, signal: AbortSignal | undefined): AsyncGenerator<string, void> {
  // Not every browser can iterate over a stream.
  const reader = (response.body ?? new Blob().stream()).getReader();
  const decoder = new TextDecoder();
  try {
    for (let partial = ""; ;) {
      const { done, value } = await overNetwork(reader.read(), signal);
      if (done) {
        return;
      }
      const whole = (partial + decoder.decode(value, { stream: true })).split("\n");
      partial = whole.pop() ?? "";
      for (const line of whole) {
        signal?.throwIfAborted();
        yield line;
      }
    }
  } finally {
    await reader.cancel().catch(() => undefined); // It fails if the connection is gone already.
  }
}
