import type { Blueprint, Stored } from "@fleetgate/client";
import { Radio, Text } from "@mantine/core";

import { shortName } from "@/lib/names";

import classes from "./Sources.module.css";

/** In the URL, this stands in place of a blueprint's name. */
export const noBlueprint = "none";

interface Props {
  blueprints: Stored<Blueprint>[];
  value: string;
  onChange: (blueprint: string) => void;
}

/** Sources lets the person choose a blueprint, or a manifest. */
export function Sources({ blueprints, value, onChange }: Props) {
  const choices = [
    ...blueprints.map(({ name, description }) => ({ name, label: shortName(name), description })),
    { name: noBlueprint, label: "A manifest", description: "Write the cluster yourself, for any platform." },
  ];
  return (
    <Radio.Group label="Start from" value={value} onChange={onChange}>
      <div className={classes.cards}>
        {choices.map(({ name, label, description }) => (
          <label key={name} htmlFor={`source-${name}`} className={classes.card}>
            <Radio
              id={`source-${name}`}
              value={name}
              aria-label={label}
              aria-description={description}
              size="xs"
              mt={2}
            />
            <span>
              <Text span display="block" fw={600}>
                {label}
              </Text>
              <Text span c="dimmed" fz={13} lineClamp={3}>
                {description}
              </Text>
            </span>
          </label>
        ))}
      </div>
    </Radio.Group>
  );
}
