import { Anchor, Group, Text } from "@mantine/core";
import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

import classes from "./Overview.module.css";

/** Rows is a short list in a panel, with one calm line if it is empty. */
export function Rows({ none, children }: { none: string; children: ReactNode[] }) {
  if (children.length === 0) {
    return (
      <Group gap="xs" p="md" c="dimmed">
        <CircleCheck size={16} color="var(--good)" />
        {none}
      </Group>
    );
  }
  return <ul className={classes.rows}>{children}</ul>;
}

export function Row({ title, badge, children }: { title: ReactNode; badge: ReactNode; children?: ReactNode }) {
  return (
    <li>
      <Group justify="space-between" gap="0 8px">
        {title}
        {badge}
      </Group>
      <Text component="div" c="dimmed" fz={13} lineClamp={3}>
        {children}
      </Text>
    </li>
  );
}

export function More({ to, children }: { to: string; children: ReactNode }) {
  return (
    <Anchor component={Link} to={to} fz={13}>
      {children}
    </Anchor>
  );
}
