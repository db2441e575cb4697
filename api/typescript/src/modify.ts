import { hasReason } from "./errors.js";
import { pause } from "./retry.js";

/** Edits a resource in place. It may run several times, and ends the attempt by throwing. */
export type Edit<Resource> = (resource: Resource) => void | Promise<void>;

const maxConflicts = 20;

/** Reads, edits and writes under the etag, and starts again if another writer was quicker. */
export async function modify<Resource extends { etag?: string }, Answer>(
  read: () => Promise<Resource>,
  edit: Edit<Resource>,
  write: (resource: Resource) => Promise<Answer>,
  signal: AbortSignal | undefined,
): Promise<Answer> {
  for (let attempt = 1; ; attempt++) {
    const resource = await read();
    const { etag } = resource;
    refuseCopy(await edit(resource), resource);
    try {
      // An edit that copies a form over the resource must not make the write unconditional, or stale for good.
      return await write({ ...resource, etag });
    } catch (error) {
      if (!hasReason(error, "ETAG_MISMATCH") || attempt === maxConflicts) {
        throw error;
      }
      await pause(Math.min(attempt - 1, 3), error, signal);
    }
  }
}

/** Untyped code may return `{ ...cluster, version }`, which would succeed and change nothing. */
function refuseCopy(returned: unknown, resource: object): void {
  if (returned instanceof Object && returned !== resource && "etag" in returned) {
    throw new TypeError("the edit returned a copy; it must change the resource in place");
  }
}
