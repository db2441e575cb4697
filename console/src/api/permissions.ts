import { collectionOf, describeName } from "@/lib/names";

import { client } from "./client";
import { useApi } from "./queries";

/** A permission without its `fleetgate.`, such as `clusters.operate`, and the resource that it is needed on. */
export interface Need {
  permission: string;
  /** A cluster, pool, project or provider. `""` and `"root"` are the root. */
  on: string;
}

/** Stands for any project, where a form has the person choose one. */
export const anyProject = "projects/-";

/** Someone with more projects than this gets the benefit of the doubt. */
const projectsAsked = 20;

/** Says whether the person may do something, and if not, why. */
export function usePermission(need: Need | undefined): { allowed: boolean; reason?: string } {
  const { permission = "", on = "" } = need ?? {};
  const resource = on || "root";
  const { data, isError } = useApi(
    ["permission", resource, permission],
    () => (resource === anyProject ? holdsAnywhere(permission) : holds(resource, permission)),
    { about: resource, enabled: need !== undefined },
  );
  if (data === false) {
    const where = resource === anyProject ? "a project" : describeName(resource);
    return { allowed: false, reason: `You need ${roleFor(permission)} on ${where}.` };
  }
  // If the question cannot be answered, the server still checks the write.
  return { allowed: !need || data === true || isError };
}

async function holds(resource: string, permission: string): Promise<boolean> {
  return (await askTogether(resource, `fleetgate.${permission}`)).includes(`fleetgate.${permission}`);
}

async function holdsAnywhere(permission: string): Promise<boolean> {
  if (await holds("root", permission)) {
    return true;
  }
  const { projects = [], nextPageToken } = await client.listProjects({ pageSize: projectsAsked });
  return (
    Boolean(nextPageToken) ||
    (await Promise.all(projects.map(({ name = "" }) => holds(name, permission)))).includes(true)
  );
}

const asking = new Map<string, { permissions: string[]; held: Promise<string[]> }>();

/** The buttons of one resource ask in one call. */
function askTogether(resource: string, permission: string): Promise<string[]> {
  let batch = asking.get(resource);
  if (!batch) {
    const permissions: string[] = [];
    const held = Promise.resolve().then(async () => {
      asking.delete(resource);
      return (await test(resource, { permissions })).permissions ?? [];
    });
    asking.set(resource, (batch = { permissions, held }));
  }
  batch.permissions.push(permission);
  return batch.held;
}

function test(resource: string, body: { permissions: string[] }) {
  switch (collectionOf(resource)) {
    case "providers":
      return client.testProviderIamPermissions(resource, body);
    case "projects":
      return client.testProjectIamPermissions(resource, body);
    case "clusters":
      return client.testClusterIamPermissions(resource, body);
    case "nodePools":
      return client.testNodePoolIamPermissions(resource, body);
    case "clusterTemplates":
      return client.testClusterTemplateIamPermissions(resource, body);
    default:
      return client.testRootIamPermissions(body);
  }
}

/** The lowest role that has each permission. The first match counts. */
const roles: [RegExp, string][] = [
  [/^(policies|webhooks)\.|\.administer$/, "admin"],
  [/\.(get|list|connect)$/, "viewer"],
  [/^rollouts\.|\.(operate|cancel)$/, "operator"],
  [/^(clusters|nodePools|clusterTemplates|operations)\.|\.use$/, "editor"],
];

function roleFor(permission: string): string {
  return `the ${roles.find(([pattern]) => pattern.test(permission))?.[1] ?? "admin"} role`;
}
