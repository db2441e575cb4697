import { FleetgateError, type Violation } from "@fleetgate/client";

import { comparablePath } from "@/lib/diff";
import { InputError } from "@/lib/InputError";

/** Returns what is wrong with a field, or with anything under it. `""` is the whole input, as in a manifest. */
export type FieldError = (path: string) => string | undefined;

/**
 * Shares an error out among a form's fields. A path is in either case, and may leave out its start, as `nodeCount`
 * does for `node_pool.node_count`. `placed` says whether the fields asked for so far have shown all of it.
 */
export function fieldErrors(error: unknown): { of: FieldError; placed: () => boolean } {
  let violations: Violation[] = error instanceof FleetgateError ? error.violations : [];
  if (error instanceof InputError) {
    violations = [{ field: "", description: error.message }];
  }
  const left = new Set(violations);
  return {
    of(path) {
      const own = violations.filter(({ field }) => !path || comparablePath(field).includes(comparablePath(path)));
      own.forEach((violation) => left.delete(violation));
      const lines = own.map(({ field, description }) =>
        !field || comparablePath(field).endsWith(comparablePath(path)) ? description : `${field}: ${description}`,
      );
      return lines.join("\n") || undefined;
    },
    placed: () => violations.length > 0 && left.size === 0,
  };
}
