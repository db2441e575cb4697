import { Anchor, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { type Tone, Tag } from "./badges";

/** Cell is a table's cell with a fainter second line. */
export function Cell({ note, children }: { note: ReactNode; children: ReactNode }) {
  return (
    <div style={{ overflowWrap: "anywhere", minWidth: 80 }}>
      {children}
      {note && (
        <Text component="div" c="dimmed" fz="xs" lineClamp={2}>
          {note}
        </Text>
      )}
    </div>
  );
}

interface CountProps {
  value: number | undefined;
  words: (value: number) => string;
  to: string;
  /** Makes a count above zero stand out. */
  tone?: Tone;
  /** What stands for zero. */
  zero?: ReactNode;
}

/** CountLink is a figure that leads to what it counts. */
export function CountLink({ value, words, to, tone, zero = <Faint>None</Faint> }: CountProps) {
  if (!value) {
    return value === 0 && zero;
  }
  return (
    <Anchor component={Link} to={to} inherit style={{ whiteSpace: "nowrap" }}>
      {tone ? <Tag tone={tone}>{words(value)}</Tag> : words(value)}
    </Anchor>
  );
}

export function Faint({ children }: { children: ReactNode }) {
  return <span style={{ color: "var(--muted)" }}>{children}</span>;
}
