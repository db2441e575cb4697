import { NativeSelect, type NativeSelectProps } from "@mantine/core";

import { useProjectChoices } from "@/api/choices";
import { idOf } from "@/lib/names";

interface Props extends Omit<NativeSelectProps, "value" | "onChange" | "data"> {
  /** A project's id, or `""` for none. */
  value: string;
  onChange: (id: string) => void;
  /** What choosing none means, such as `All projects`. */
  none: string;
  /** Keeps only the projects with these names. `*` keeps all. */
  among?: string[];
}

export function ProjectSelect({ value, onChange, none, among = ["*"], ...select }: Props) {
  const names = useProjectChoices().data?.map(({ name }) => name) ?? [];
  const ids = names.filter((name) => among.includes("*") || among.includes(name)).map((name) => idOf(name));
  return (
    <NativeSelect
      aria-label={select.label ? undefined : "Project"}
      {...select}
      // A link may name a project that the person cannot list.
      data={[{ value: "", label: none }, ...new Set(value ? [...ids, value] : ids)]}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}
