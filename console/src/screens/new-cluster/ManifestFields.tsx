import type { Violation } from "@fleetgate/client";
import { NativeSelect } from "@mantine/core";
import { LineCounter, isMap, isScalar, isSeq, parseDocument } from "yaml";

import type { FieldError } from "@/change/fieldErrors";
import { Panel } from "@/components/Page";
import { YamlEditor } from "@/components/Yaml";
import { idOf } from "@/lib/names";

import type { DraftProps } from "./draft";
import { exampleFor, useProviders } from "./providers";

interface Props extends DraftProps {
  project: string;
  errorOf: FieldError;
  violations?: Violation[];
}

export function ManifestFields({ project, draft: { manifest }, edit, errorOf, violations = [] }: Props) {
  const examples = useProviders(project).map((provider) => ({
    label: idOf(provider.name),
    value: exampleFor(provider, project),
  }));
  const untouched = !manifest.trim() || examples.some(({ value }) => value === manifest);
  const mistakes = violations.filter(({ field }) => /^cluster\b/.test(field)).map((each) => describe(manifest, each));
  return (
    <Panel
      title="Manifest"
      actions={
        // An example never replaces what the person has written.
        untouched && (
          <NativeSelect
            size="xs"
            aria-label="Example"
            value={manifest}
            data={[{ value: "", label: "Start from an example" }, ...examples]}
            onChange={(event) => edit({ manifest: event.currentTarget.value })}
          />
        )
      }
    >
      <YamlEditor
        label="The cluster, in YAML or JSON"
        description="Its node pools go under initialNodePools."
        value={manifest}
        error={errorOf("cluster") && mistakes.join("\n")}
        onChange={(text) => edit({ manifest: text })}
      />
    </Panel>
  );
}

function describe(manifest: string, { field, description }: Violation): string {
  const path = field.replace(/^cluster\.?/, "");
  const line = lineOf(manifest, path);
  return [line && `Line ${line}`, path, description].filter(Boolean).join(": ");
}

const plain = (key: unknown) => String(key).replaceAll(/[_`"]/g, "").toLowerCase();

/** Returns the line of a field, or of the nearest thing around it. The path may be in either case. */
function lineOf(manifest: string, path: string): number | undefined {
  const lineCounter = new LineCounter();
  let node: unknown = path ? parseDocument(manifest, { lineCounter }).contents : undefined;
  let offset: number | undefined;
  for (const segment of path.match(/`[^`]*`|"[^"]*"|[^.[\]]+/g) ?? []) {
    if (isSeq(node)) {
      node = node.items[Number(segment)];
      offset = (isMap(node) || isScalar(node) ? node.range?.[0] : undefined) ?? offset;
    } else {
      const pair = isMap(node) ? node.items.find(({ key }) => plain(key) === plain(segment)) : undefined;
      node = pair?.value;
      offset = (isScalar(pair?.key) ? pair.key.range?.[0] : undefined) ?? offset;
    }
  }
  return offset === undefined ? undefined : lineCounter.linePos(offset).line;
}
