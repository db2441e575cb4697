import type { FleetgateError } from "@fleetgate/client";
import { Stack } from "@mantine/core";
import { type ReactNode, useEffect, useRef, useState } from "react";

import { type FieldError, fieldErrors } from "./fieldErrors";
import classes from "./PageForm.module.css";
import { Refusal } from "./Refusal";

/** Takes the outcome of a review: the fields that were wrong, or nothing to clear them. */
export type Report = (error?: FleetgateError) => void;

interface Props {
  children: (errorOf: FieldError, error?: FleetgateError) => ReactNode;
  /** A preview, and the button that opens a `ChangeDialog` with `onInvalid={report}`. */
  aside: (report: Report) => ReactNode;
}

/** PageForm is a form that fills a page. After a refusal, it takes the person to the first field that is wrong. */
export function PageForm({ children, aside }: Props) {
  const [error, setError] = useState<FleetgateError>();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    // The closing dialog first gives the focus back to its button.
    const timer = setTimeout(
      () => error && form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus(),
      50,
    );
    return () => clearTimeout(timer);
  }, [error]);

  const errors = fieldErrors(error);
  return (
    <form ref={form} className={classes.form} noValidate onSubmit={(event) => event.preventDefault()}>
      <Stack gap="md">{children(errors.of, error)}</Stack>
      <Stack gap="md" className={classes.aside}>
        {aside(setError)}
        {error && <Unplaced error={error} placed={errors.placed} />}
      </Stack>
    </form>
  );
}

/** Unplaced shows an error that no field has shown. As a component, it is rendered after the fields have asked. */
function Unplaced({ error, placed }: { error: Error; placed: () => boolean }) {
  return !placed() && <Refusal error={error} />;
}
