import { useEffect, useState } from "react";

/**
 * Holds what is typed in a long form, and keeps it through a reload. Leaving the form, or signing out, forgets it.
 * `name` tells apart forms that start from different things.
 */
export function useDraft<Draft extends object>(
  name: string,
  initial: Draft,
): [Draft, (changes: Partial<Draft>) => void] {
  const key = `fleetgate.draft.${name}`;
  const [draft, setDraft] = useState<Draft>(() => ({
    ...initial,
    ...(JSON.parse(sessionStorage.getItem(key) ?? "{}") as Partial<Draft>),
  }));
  useEffect(() => {
    try {
      sessionStorage.setItem(key, JSON.stringify(draft));
    } catch {
      // The storage is full. The form works without it.
    }
    return () => sessionStorage.removeItem(key);
  }, [key, draft]);
  return [draft, (changes) => setDraft((before) => ({ ...before, ...changes }))];
}
