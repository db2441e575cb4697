import type { Blueprint, BlueprintParameter } from "@fleetgate/client";
import { Checkbox, NativeSelect, SimpleGrid, TextInput } from "@mantine/core";

import type { FieldError } from "@/change/fieldErrors";
import { Panel } from "@/components/Page";
import { idOf } from "@/lib/names";
import { sentence } from "@/lib/words";

import { type DraftProps, leavesOut, textOf } from "./draft";
import { useProviders } from "./providers";

interface Props extends DraftProps {
  project: string;
  blueprint: Blueprint;
  errorOf: FieldError;
}

/** With the description underneath, the fields of one row stay level. */
const layout = {
  inputWrapperOrder: ["label", "input", "error", "description"] as ("label" | "input" | "error" | "description")[],
};

/** Required parameters come first, and checkboxes last. */
const rank = ({ type, defaultValue }: BlueprintParameter) => (type === "BOOL" ? 2 : Number(defaultValue !== undefined));

export function BlueprintFields({ project, blueprint, draft, edit, errorOf }: Props) {
  const providers = useProviders(project);
  const parameters = Object.entries(blueprint.parameters ?? {}).toSorted(([, a], [, b]) => rank(a) - rank(b));
  return (
    <Panel title="Settings">
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        {leavesOut(blueprint, "provider") && (
          <NativeSelect
            label="Provider"
            required
            value={draft.provider}
            data={[
              { value: "", label: "Choose one" },
              ...providers.map(({ name }) => ({ value: name, label: idOf(name) })),
            ]}
            error={errorOf("cluster.provider")}
            onChange={(event) => edit({ provider: event.currentTarget.value })}
          />
        )}
        {leavesOut(blueprint, "location") && (
          <TextInput
            {...layout}
            label="Location"
            required
            description="A region or zone, as the platform spells it."
            value={draft.location}
            error={errorOf("cluster.location")}
            onChange={(event) => edit({ location: event.currentTarget.value })}
          />
        )}
        {parameters.map(([name, parameter]) => (
          <Parameter
            key={name}
            label={sentence(name)}
            parameter={parameter}
            text={new Map(draft.parameters).get(name)}
            error={errorOf(`parameters.${name}`)}
            onChange={(text) => edit({ parameters: [...new Map(draft.parameters).set(name, text)] })}
          />
        ))}
        <TextInput
          {...layout}
          label="Description"
          description="Optional. It is shown on the cluster's page."
          value={draft.description}
          error={errorOf("cluster.description")}
          onChange={(event) => edit({ description: event.currentTarget.value })}
        />
        <TextInput
          {...layout}
          label="Delete after"
          description="Optional, such as 8h or 7d. It replaces the blueprint's."
          value={draft.ttl}
          error={errorOf("cluster.ttl")}
          onChange={(event) => edit({ ttl: event.currentTarget.value })}
        />
      </SimpleGrid>
    </Panel>
  );
}

interface ParameterProps {
  label: string;
  parameter: BlueprintParameter;
  text: string | undefined;
  error: string | undefined;
  onChange: (text: string) => void;
}

function Parameter({ parameter, text: typed, onChange, ...field }: ParameterProps) {
  const { type, description, defaultValue, allowedValues, min } = parameter;
  const [fallback, required] = [textOf(defaultValue), defaultValue === undefined];
  const text = typed ?? fallback;
  if (allowedValues) {
    const choices = allowedValues.map(textOf);
    return (
      <NativeSelect
        {...layout}
        {...field}
        required={required}
        description={description}
        value={choices.includes(text) ? text : fallback}
        data={required && !choices.includes("") ? [{ value: "", label: "Choose one" }, ...choices] : choices}
        onChange={(event) => onChange(event.currentTarget.value)}
      />
    );
  }
  if (type === "BOOL") {
    return (
      <Checkbox
        {...field}
        mt={{ xs: 28 }}
        description={description}
        checked={text === "true"}
        onChange={(event) => onChange(String(event.currentTarget.checked))}
      />
    );
  }
  return (
    <TextInput
      {...layout}
      {...field}
      required={required}
      description={[description, rangeOf(parameter)].filter(Boolean).join(" ")}
      inputMode={type === "INT" && min !== undefined && min >= 0 ? "numeric" : undefined}
      placeholder={type === "INT" ? fallback : undefined}
      autoCapitalize="off"
      autoComplete="off"
      value={text}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}

function rangeOf({ min, max }: BlueprintParameter): string | false {
  if (min === undefined) {
    return max !== undefined && `At most ${max}.`;
  }
  return max === undefined ? `At least ${min}.` : `From ${min} to ${max}.`;
}
