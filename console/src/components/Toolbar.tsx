import { Button, Code, Group, NativeSelect, Text } from "@mantine/core";
import type { ReactNode } from "react";

import classes from "./Toolbar.module.css";

interface Props {
  /** A filter that came with a link, and that no control shows. */
  filter?: string;
  /** Is set while anything narrows the list. */
  onClear?: (() => void) | false;
  children: ReactNode;
}

/** Toolbar holds the controls that narrow a list. It goes at the top of a flush panel. */
export function Toolbar({ filter, onClear, children }: Props) {
  return (
    <search className={classes.toolbar}>
      <div className={classes.controls}>{children}</div>
      {onClear && (
        <Group gap="xs" mt="xs">
          {filter && (
            <Text fz="xs" c="dimmed">
              Only those that match <Code style={{ overflowWrap: "anywhere" }}>{filter}</Code>
            </Text>
          )}
          <Button variant="subtle" size="compact-xs" onClick={onClear}>
            Clear filters
          </Button>
        </Group>
      )}
    </search>
  );
}

interface ChoiceProps {
  label: string;
  choices: Record<string, { label: string }>;
  value: string;
  onChange: (value: string) => void;
}

/** Choice picks one of a list's ready-made filters, by its key. */
export function Choice({ label, choices, value, onChange }: ChoiceProps) {
  return (
    <NativeSelect
      aria-label={label}
      data={Object.entries(choices).map(([key, choice]) => ({ value: key, label: choice.label }))}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}
