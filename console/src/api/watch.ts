import { useDocumentVisibility } from "@mantine/hooks";
import { useEffect, useState } from "react";

import { client } from "./client";
import { refresh } from "./queries";

export type WatchState = "connecting" | "live" | "lost";

/** However busy the fleet is, a page rests this long between two rounds of reads. */
const restMs = 1000;
const retryMs = 5000;
/** A watch that resumes this soon, as after a token's renewal, was never lost. */
const graceMs = 2000;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Follows the log, and refreshes the queries that its events concern. */
export function useWatch(): WatchState {
  const [state, setState] = useState<WatchState>("connecting");
  // Over HTTP/1.1 a browser has six connections to a host for all its tabs, so a hidden tab gives its own up.
  const visible = useDocumentVisibility() === "visible";
  useEffect(() => {
    const stop = new AbortController();
    if (visible) {
      void follow(stop.signal, setState);
    }
    return () => stop.abort();
  }, [visible]);
  return state;
}

async function follow(signal: AbortSignal, report: (state: WatchState) => void): Promise<void> {
  const changed = throttledRefresh();
  let doubt: ReturnType<typeof setTimeout> | undefined;
  const onConnection = (connected: boolean) => {
    if (!connected) {
      doubt ??= setTimeout(() => signal.aborted || report("lost"), graceMs);
    } else {
      clearTimeout(doubt);
      doubt = undefined;
      report("live");
      // Anything may have happened before the watch began. The pause lets a page that is loading finish first.
      setTimeout(() => signal.aborted || changed("root"), restMs);
    }
  };
  while (!signal.aborted) {
    try {
      for await (const event of client.watch("", { signal, onConnection })) {
        changed(event.target ?? "root", event.operation);
      }
    } catch {
      onConnection(false);
      await sleep(retryMs);
    }
  }
}

function throttledRefresh(): (...names: (string | undefined)[]) => void {
  const pending = new Set<string>();
  let running = false;
  const run = async () => {
    running = true;
    while (pending.size > 0) {
      const targets = [...pending];
      pending.clear();
      await refresh(targets);
      await sleep(restMs);
    }
    running = false;
  };
  return (...names) => {
    names.forEach((name) => name && pending.add(name));
    if (!running) {
      void run();
    }
  };
}
