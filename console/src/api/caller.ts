import { client } from "./client";
import { useApi } from "./queries";

/** Reads who is signed in. */
export function useCaller() {
  return useApi(["getCaller"], (options) => client.getCaller(options), { live: false });
}
