"use strict";

// Swagger UI shows an answer once it is complete, which a watch never is.
const withoutTryingWatches = {
  statePlugins: {
    spec: { wrapSelectors: { allowTryItOutFor: () => (_state, path) => !path.endsWith(":watch") } },
  },
};

// The document is in order of path. The common calls come first here, and those of policies last.
const verbs = ["list", "get", "create", "update", "delete"];
function rank(entry) {
  const id = entry.getIn(["operation", "operationId"]);
  const index = verbs.findIndex((verb) => id.startsWith(verb));
  if (id.includes("Iam")) return verbs.length + 1;
  return index < 0 ? verbs.length : index;
}

SwaggerUIBundle({
  dom_id: "#reference",
  url: "/openapi.json",
  plugins: [withoutTryingWatches],
  operationsSorter: (a, b) => rank(a) - rank(b),
  deepLinking: true,
  tryItOutEnabled: true,
  displayRequestDuration: true,
  // Each call shows its own schemas, so the list of all of them is left out.
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
});
