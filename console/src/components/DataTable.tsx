import { Button, Group, type MantineBreakpoint, Table, VisuallyHidden } from "@mantine/core";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, memo } from "react";

import type { Paging } from "@/api/paging";

import classes from "./DataTable.module.css";
import { Loaded } from "./states";

export interface Column<Row> {
  /** An empty one is for a column of actions. */
  header: string;
  cell: (row: Row) => ReactNode;
  /** Hides the column on screens narrower than this. */
  from?: MantineBreakpoint;
  align?: "right";
  /** Keeps names and versions from breaking at their hyphens. */
  oneLine?: boolean;
  width?: number | string;
}

interface TableProps<Row> {
  /** The table's name, for screen readers. */
  label: string;
  columns: Column<Row>[];
  /** The default is the row's `name`, or else its position. */
  rowKey?: (row: Row) => string;
  empty?: ReactNode;
}

const visibility = ({ from }: { from?: MantineBreakpoint }) => from && `mantine-visible-from-${from}`;

/** A page has hundreds of cells, so they are plain elements, which are much quicker to render than Mantine's. */
function TableRow<Row>({ row, columns }: { row: Row; columns: Column<Row>[] }) {
  return (
    <tr>
      {columns.map((column) => (
        <td key={column.header} className={visibility(column)} data-align={column.align} data-one-line={column.oneLine}>
          {column.cell(row)}
        </td>
      ))}
    </tr>
  );
}

// A query keeps the objects that a new answer leaves the same, so only the rows that changed are rendered again.
const MemoRow = memo(TableRow) as typeof TableRow;

export function DataTable<Row extends object>({
  label,
  columns,
  rows,
  rowKey,
  empty,
}: TableProps<Row> & { rows: Row[] }) {
  if (rows.length === 0) {
    return empty;
  }
  const keyOf = (row: Row, index: number) => rowKey?.(row) ?? ("name" in row ? String(row.name) : index);
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- A keyboard must be able to scroll it.
    <div tabIndex={0} style={{ overflowX: "auto", outlineOffset: -2, position: "relative" }}>
      <Table aria-label={label}>
        <Table.Thead>
          <Table.Tr>
            {columns.map((column) => (
              <Table.Th key={column.header} className={visibility(column)} ta={column.align} w={column.width}>
                {column.header || <VisuallyHidden>Actions</VisuallyHidden>}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody className={classes.rows}>
          {rows.map((row, index) => (
            <MemoRow key={keyOf(row, index)} row={row} columns={columns} />
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

/** PagedTable shows one page of a list, in all its states. */
export function PagedTable<Row extends object>({ paging, ...table }: TableProps<Row> & { paging: Paging<Row> }) {
  return (
    <div aria-busy={paging.query.isPlaceholderData}>
      <Loaded query={paging.query}>{({ items }) => <DataTable rows={items} {...table} />}</Loaded>
      <Pager paging={paging} />
    </div>
  );
}

export function Pager({ paging: { first, previous, next } }: { paging: Omit<Paging<unknown>, "query"> }) {
  if (!first && !next) {
    return null;
  }
  return (
    <Group
      component="nav"
      aria-label="Pages"
      justify="flex-end"
      gap="xs"
      px="md"
      py="xs"
      style={{ borderTop: "1px solid var(--line)" }}
    >
      {first && (
        <Button variant="subtle" size="xs" onClick={first}>
          First page
        </Button>
      )}
      <Button
        variant="default"
        size="xs"
        disabled={!previous}
        onClick={previous}
        leftSection={<ChevronLeft size={14} />}
      >
        Previous
      </Button>
      <Button variant="default" size="xs" disabled={!next} onClick={next} rightSection={<ChevronRight size={14} />}>
        Next
      </Button>
    </Group>
  );
}
