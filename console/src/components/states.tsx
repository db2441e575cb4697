import { FleetgateError } from "@fleetgate/client";
import { Button, Skeleton, Stack, Text, ThemeIcon } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CloudOff, Inbox, Lock, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

export function Loading() {
  return (
    <Stack component="output" aria-label="Loading" p="md" gap="md">
      {["45%", "90%", "75%", "82%"].map((width) => (
        <Skeleton key={width} h={14} w={width} />
      ))}
    </Stack>
  );
}

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon = Inbox, title, action, children }: EmptyProps) {
  return (
    <Stack align="center" gap={6} px="md" py={36} ta="center">
      <ThemeIcon variant="light" size={40} radius="xl" mb={4}>
        <Icon size={20} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      {children && (
        <Text component="div" c="dimmed" maw={480}>
          {children}
        </Text>
      )}
      {action && <Stack mt={8}>{action}</Stack>}
    </Stack>
  );
}

const failures: Partial<Record<string, Pick<EmptyProps, "icon" | "title">>> = {
  NOT_FOUND: { icon: SearchX, title: "This does not exist, or no longer does" },
  PERMISSION_DENIED: { icon: Lock, title: "You may not see this" },
  INVALID_ARGUMENT: { icon: SearchX, title: "The server did not understand this" },
  UNAVAILABLE: { icon: CloudOff, title: "There was no answer" },
};

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  const known = error instanceof FleetgateError ? failures[error.status] : undefined;
  return (
    <div role="alert">
      <Empty
        icon={TriangleAlert}
        title="This could not be loaded"
        {...known}
        action={
          retry && (
            <Button variant="default" onClick={retry}>
              Try again
            </Button>
          )
        }
      >
        {error.message}
      </Empty>
    </div>
  );
}

/** Loaded shows a query's answer, or that it is loading or has failed. */
export function Loaded<Answer>({
  query,
  children,
}: {
  query: UseQueryResult<Answer>;
  children: (answer: Answer) => ReactNode;
}) {
  const { data, error } = query;
  // In an outage the last answer stays, with any open form. The shell says that it may be out of date.
  const passing =
    error instanceof FleetgateError && ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "UNAUTHENTICATED"].includes(error.status);
  if (error && !(passing && data !== undefined)) {
    return <Failure error={error} retry={() => void query.refetch()} />;
  }
  return data === undefined ? <Loading /> : children(data);
}
