import { useEffect, useState } from "react";

/** Gives the focus back to what opened a dialog. Mantine does so when one closes, but ours are unmounted. */
export function useReturnFocus(): void {
  const [opener] = useState(document.activeElement);
  useEffect(() => () => (opener as HTMLElement | null)?.focus({ preventScroll: true }), [opener]);
}
