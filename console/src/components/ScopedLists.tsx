import type { ReactNode } from "react";

import { usePaging } from "@/api/paging";
import { collect, useApi } from "@/api/queries";
import { projectOf } from "@/lib/names";

import { type Column, DataTable, PagedTable } from "./DataTable";
import { Panel } from "./Page";
import { ResourceLink } from "./ResourceLink";
import { Loaded } from "./states";

interface Page {
  pageToken: string;
  pageSize: number;
  signal: AbortSignal;
}

interface Props<Row> {
  /** Such as `Guardrails`. */
  label: string;
  /** The id of the one project to show, or `""` for all. */
  project: string;
  atRoot: (options: { signal: AbortSignal; pageSize: number }) => AsyncIterable<Row>;
  inProject: (parent: string, page: Page) => Promise<{ items?: Row[]; nextPageToken?: string }>;
  columns: Column<Row>[];
  /** `where` is such as `for every project`. */
  empty: (where: string) => ReactNode;
}

/** ScopedLists shows a type that lives at the root or in a project: first those at the root, which are few. */
export function ScopedLists<Row extends { name?: string }>(props: Props<Row>) {
  const { label, project, atRoot, inProject, columns, empty } = props;
  const parent = `projects/${project || "-"}`;
  const shared = useApi([label, "root"], (options) => collect(atRoot({ ...options, pageSize: 500 })));
  const paging = usePaging(
    [label, parent],
    (page) => inProject(parent, page),
    ({ items }) => items,
  );
  return (
    <>
      <Panel title="For every project" flush>
        <Loaded query={shared}>
          {(rows) => (
            <DataTable
              label={`${label} for every project`}
              rows={rows}
              columns={columns}
              empty={empty("for every project")}
            />
          )}
        </Loaded>
      </Panel>
      <Panel title={project ? `Only in ${project}` : "In one project"} flush>
        <PagedTable
          label={`${label} in one project`}
          paging={paging}
          columns={columns}
          empty={empty(project ? `of ${project}'s own` : "in any project")}
        />
      </Panel>
    </>
  );
}

/** Scope says where a guardrail or blueprint lives. */
export function Scope({ name }: { name: string }) {
  return projectOf(name) ? <ResourceLink name={projectOf(name)} /> : "Every project";
}
