import { Anchor, Breadcrumbs, Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { type ReactNode, useId } from "react";
import { Link } from "react-router";

import classes from "./Page.module.css";

interface PageProps {
  title: string;
  /** The pages above this one. */
  crumbs?: { label: string; to: string }[];
  /** What stands beside the title, such as a state. */
  badges?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** Page is the frame of a screen: its heading, its actions and a stack of panels. */
export function Page({ title, crumbs, badges, description, actions, children }: PageProps) {
  useDocumentTitle(`${title} · fleetgate`);
  return (
    <Stack gap="md">
      <Group justify="space-between" align="flex-end" mb={4}>
        <Stack gap={4} miw={0}>
          {crumbs && (
            <Breadcrumbs separatorMargin={6}>
              {crumbs.map(({ label, to }) => (
                <Anchor key={to} component={Link} to={to} c="dimmed" fz={13}>
                  {label}
                </Anchor>
              ))}
            </Breadcrumbs>
          )}
          <Group gap="xs">
            <Title order={1} className={classes.title}>
              {title}
            </Title>
            {badges}
          </Group>
          {description && (
            <Text component="div" c="dimmed">
              {description}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

interface PanelProps {
  title?: string;
  actions?: ReactNode;
  /** Leaves out the padding, for a table. */
  flush?: boolean;
  children: ReactNode;
}

/** Panel is a card. One with a title is a region of that name. */
export function Panel({ title, actions, flush, children }: PanelProps) {
  const id = useId();
  return (
    <section className={classes.panel} aria-labelledby={title && id}>
      {title && (
        <Group justify="space-between" className={classes.header}>
          <Title order={2} id={id}>
            {title}
          </Title>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
      )}
      <div className={flush ? undefined : classes.body}>{children}</div>
    </section>
  );
}

/** Facts lists named values, and leaves out those that are empty. */
export function Facts({ children }: { children: Record<string, ReactNode> }) {
  return (
    <dl className={classes.facts}>
      {Object.entries(children)
        .filter(([, value]) => Boolean(value) || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
