import { FleetgateError } from "@fleetgate/client";
import { Button, Group, Modal, Stack, TextInput } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";

import { refresh } from "@/api/queries";
import { Changes } from "@/components/Changes";
import { Notice } from "@/components/Notice";
import { Loading } from "@/components/states";
import { useReturnFocus } from "@/lib/focus";
import { idOf } from "@/lib/names";

import { type FieldError, fieldErrors } from "./fieldErrors";
import { Plan, isOperation } from "./Plan";
import { Refusal } from "./Refusal";
import { type ChangeOptions, useChange } from "./useChange";

interface Props<Answer, Base> extends ChangeOptions<Answer, Base> {
  /** Such as `Upgrade web`. */
  title: string;
  /** The last button's text, such as `Upgrade`. */
  confirm: string;
  /** The text of the button that closes it, where `Cancel` would mislead. */
  dismiss?: string;
  /** The form. Without one, the dialog opens on the plan. */
  children?: (errorOf: FieldError) => ReactNode;
  /** What the review says above the plan. */
  summary?: ReactNode;
  /** Replaces the usual view of the plan. */
  renderPlan?: (plan: Answer) => ReactNode;
  /** The name that the person must type. A plan with a step that destroys asks for its target's anyway. */
  destroys?: string;
  wide?: boolean;
  /** Takes the errors of fields, for a form that is outside the dialog. The dialog then closes. */
  onInvalid?: (error: FleetgateError) => void;
  onDone?: (answer: Answer) => void;
  onClose: () => void;
}

/** ChangeDialog is the way of every write: a form, its plan, and a confirmation. Mount it to open it. */
export function ChangeDialog<Answer, Base extends object | undefined = undefined>(props: Props<Answer, Base>) {
  const { title, children: form, summary, renderPlan, onClose } = props;
  const change = useChange(props);
  const { review, error, conflict, busy } = change;
  const [reason, setReason] = useState("");
  const [typed, setTyped] = useState("");
  const phone = useMediaQuery("(max-width: 36em)", undefined, { getInitialValueInEffect: false });

  const start = useEffectEvent(() => form ?? void change.plan());
  useEffect(() => void start(), []);
  useReturnFocus();
  const handOver = useEffectEvent(() => {
    if (props.onInvalid && error instanceof FleetgateError && error.violations.length > 0) {
      props.onInvalid(error);
      onClose();
    }
  });
  useEffect(() => error && handOver(), [error]);

  const planned = isOperation(review?.plan) ? review.plan.metadata : undefined;
  const mustType =
    props.destroys ?? (planned?.steps?.some(({ impact }) => impact === "DESTROYS") ? idOf(planned.target) : undefined);
  const ready = !review || !mustType || typed.trim() === mustType;

  const done = (answer: Answer) => {
    notifications.show({
      title,
      message: isOperation(answer) && !answer.done ? "The operation has started." : "Done.",
    });
    void refresh();
    onClose();
    props.onDone?.(answer);
  };

  const errors = fieldErrors(error);
  const fields = !review && form?.(errors.of);
  return (
    <Modal
      opened
      onClose={onClose}
      title={title}
      size={props.wide ? 820 : 600}
      fullScreen={phone}
      closeOnClickOutside={false}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation(); // React would pass it on to a form around the dialog.
          if (ready) {
            void (review ? change.confirm(reason, done) : change.plan());
          }
        }}
      >
        <Stack gap="md">
          {conflict && (
            <Notice tone="warn" title="Someone else changed this meanwhile">
              <Stack gap={6}>
                Nothing was sent, and your input is kept. Review it again to go on.
                <Changes changes={conflict} />
              </Stack>
            </Notice>
          )}
          {fields}
          {!form && !review && busy && <Loading />}
          {review && (
            <>
              {summary && <div>{summary}</div>}
              {review.plan !== undefined &&
                (renderPlan?.(review.plan) ?? <Plan answer={review.plan} base={change.seen} />)}
              <TextInput
                autoFocus
                label="Reason"
                description="Optional. It is kept in the audit log."
                maxLength={250}
                value={reason}
                onChange={(event) => setReason(event.currentTarget.value)}
              />
              {mustType && (
                <TextInput
                  label={`Type ${mustType} to confirm`}
                  autoComplete="off"
                  autoCapitalize="off"
                  spellCheck={false}
                  value={typed}
                  onChange={(event) => setTyped(event.currentTarget.value)}
                />
              )}
            </>
          )}
          {error && !errors.placed() && <Refusal error={error} />}
          <Group justify="flex-end" gap="xs">
            {review && form && (
              <Button variant="subtle" mr="auto" disabled={busy} onClick={change.back}>
                Back
              </Button>
            )}
            <Button variant="default" onClick={onClose}>
              {props.dismiss ?? "Cancel"}
            </Button>
            <Button
              key={review ? "confirm" : "review"}
              type="submit"
              color={review && mustType ? "red" : undefined}
              loading={busy}
              disabled={!ready}
              // The second half of a double click on Review must not confirm a plan that nobody has read.
              onClick={(event) => event.detail > 1 && event.preventDefault()}
            >
              {review ? props.confirm : "Review"}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
