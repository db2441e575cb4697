import { client } from "./client";
import { collect, useApi } from "./queries";

/** Reads every project that the person can see. */
export function useProjectChoices() {
  return useApi(["projectChoices"], (options) => collect(client.allProjects({ ...options, pageSize: 1000 })), {
    live: false,
  });
}

/** Reads the blueprints that serve a project, with its own first. For `""`, those are the root's. */
export function useBlueprintChoices(project: string) {
  return useApi(
    ["blueprintChoices", project],
    async (options) => {
      const parents = project ? [project, ""] : [""];
      return (await Promise.all(parents.map((parent) => collect(client.allBlueprints(parent, options))))).flat();
    },
    { keepPrevious: true },
  );
}
