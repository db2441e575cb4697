import assert from "node:assert/strict";
import { test } from "node:test";

import { client, newProject } from "./setup.js";

test("a write carries its reason, in any language, through the helpers too", async () => {
  const project = await newProject();
  const reason = "OPS-7: Zürich + 東京, 50% more";
  await client.modifyProject(project, (edited) => void (edited.description = "new"), { reason });
  await client.modifyPolicy(project, (policy) => void (policy.bindings = []), { reason });

  const { principal } = await client.getCaller();
  const { events = [] } = await client.listEvents(project, { pageSize: 2 });
  assert.deepEqual(
    events.map((event) => [event.type, event.actor, event.reason]),
    [
      ["POLICY_CHANGED", principal, reason],
      ["UPDATED", principal, reason],
    ],
  );
});
