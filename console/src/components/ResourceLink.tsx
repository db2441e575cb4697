import { Anchor, type AnchorProps } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { collectionOf, pathOf, shortName } from "@/lib/names";

const withPages = [
  "projects",
  "providers",
  "clusters",
  "nodePools",
  "operations",
  "rollouts",
  "guardrails",
  "blueprints",
];

/** ResourceLink leads to a resource's page. A resource without a page is plain text. */
export function ResourceLink({
  name = "",
  children,
  ...anchor
}: AnchorProps & { name: string | undefined; children?: ReactNode }) {
  const text = children ?? shortName(name);
  if (!withPages.includes(collectionOf(name))) {
    return text;
  }
  return (
    <Anchor component={Link} to={pathOf(name)} inherit fw={500} {...anchor}>
      {text}
    </Anchor>
  );
}
