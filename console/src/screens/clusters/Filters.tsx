import { NativeSelect } from "@mantine/core";
import { ListFilter } from "lucide-react";

import { SearchInput } from "@/components/SearchInput";
import { idOf } from "@/lib/names";
import { compareVersions, minorOf } from "@/lib/versions";
import { platformName } from "@/lib/words";

import classes from "./clusters.module.css";
import { type Search, noVersion, views } from "./search";
import { byRelease, useSummary } from "./summary";

type Url = Required<Search> & { order: string };

interface Props {
  url: Url;
  setUrl: (changes: Partial<Url>, options?: { replace?: boolean }) => void;
}

const orders: Record<string, string> = {
  "name desc": "By name, Z to A",
  "create_time desc": "Newest first",
  create_time: "Oldest first",
};

/** Filters offers the projects, platforms and versions that the fleet has. */
export function Filters({ url, setUrl }: Props) {
  const projects = useSummary({}, "project").data?.groups ?? [];
  const releases = useSummary({}, byRelease).data?.groups ?? [];

  const select = (key: keyof Url, label: string, any: string, values: string[], name = (value: string) => value) => (
    <NativeSelect
      aria-label={label}
      value={url[key]}
      onChange={(event) => setUrl({ [key]: event.currentTarget.value })}
      // A link may ask for a value that no cluster has now.
      data={[
        { value: "", label: any },
        ...[...new Set([...values, url[key]])].filter(Boolean).map((value) => ({ value, label: name(value) })),
      ]}
    />
  );
  return (
    <search className={classes.filters}>
      <SearchInput
        className={classes.text}
        label="Search by name"
        value={url.q}
        onChange={(q) => setUrl({ q }, { replace: true })}
      />
      <SearchInput
        className={classes.filter}
        label="Filter"
        placeholder="Filter, such as labels.env = prod AND location = europe-*"
        leftSection={<ListFilter size={15} />}
        value={url.filter}
        onChange={(filter) => setUrl({ filter }, { replace: true })}
      />
      {select("project", "Project", "All projects", projects.map(({ values }) => idOf(values?.project)).toSorted())}
      {select(
        "kind",
        "Platform",
        "All platforms",
        releases.map(({ values }) => values?.kind ?? "").toSorted(),
        platformName,
      )}
      {select(
        "version",
        "Version",
        "All versions",
        releases.map(({ values }) => minorOf(values?.["status.version"]) || noVersion).toSorted(compareVersions),
      )}
      {select(
        "show",
        "Show",
        "Any state",
        Object.keys(views),
        (view) => Object.entries(views).find(([key]) => key === view)?.[1].label ?? view,
      )}
      {select("order", "Order", "By name", Object.keys(orders), (order) => orders[order] ?? order)}
    </search>
  );
}
