import { NativeSelect, type NativeSelectProps } from "@mantine/core";

import { client } from "@/api/client";
import { collect, useApi } from "@/api/queries";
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
  const { data: names = [] } = useApi(
    ["listProjects", "names"],
    async (options) => (await collect(client.allProjects({ ...options, pageSize: 1000 }))).map(({ name }) => name),
    { live: false },
  );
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
