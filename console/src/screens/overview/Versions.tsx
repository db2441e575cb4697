import type { ClusterGroup } from "@fleetgate/client";
import { Group, Stack, Text } from "@mantine/core";
import { Link } from "react-router";

import { compareVersions, minorOf } from "@/lib/versions";
import { count, platformName } from "@/lib/words";

import { listPath, noVersion } from "../clusters/search";
import { total } from "../clusters/summary";
import classes from "./Overview.module.css";

const oldestShade = 4;

const minorIn = ({ values }: ClusterGroup) => minorOf(values?.["status.version"]) || noVersion;
const newestFirst = (a: string, b: string) =>
  Number(a === noVersion) - Number(b === noVersion) || compareVersions(b, a);

/** Versions has a bar for each platform, divided by minor version. A version has the same colour in every bar. */
export function Versions({ groups, truncated }: { groups: ClusterGroup[]; truncated?: boolean }) {
  const byMinor = Map.groupBy(groups, minorIn);
  const minors = [...byMinor.keys()].toSorted(newestFirst);
  const shade = (minor: string) => (minor === noVersion ? minor : Math.min(minors.indexOf(minor), oldestShade));
  const platforms = [...Map.groupBy(groups, ({ values }) => values?.kind ?? "")].toSorted(
    ([kindA, a], [kindB, b]) => total(b) - total(a) || kindA.localeCompare(kindB),
  );
  return (
    <Stack gap="md">
      <Group gap="4px 16px">
        {minors.map((version) => (
          <Link
            key={version}
            to={listPath({ version })}
            className={classes.legend}
            data-shade={shade(version)}
            aria-label={`${version}: ${count(total(byMinor.get(version)), "cluster")}`}
          >
            <b>{version}</b> ×{total(byMinor.get(version)).toLocaleString("en")}
          </Link>
        ))}
      </Group>
      <ul className={classes.platforms}>
        {platforms.map(([kind, own]) => (
          <li key={kind}>
            <Link to={listPath({ kind })} className={classes.platform}>
              {platformName(kind)} <span>{total(own).toLocaleString("en")}</span>
            </Link>
            <div className={classes.bar}>
              {[...Map.groupBy(own, minorIn)]
                .toSorted(([a], [b]) => newestFirst(a, b))
                .map(([version, same]) => (
                  <Link
                    key={version}
                    to={listPath({ kind, version })}
                    data-shade={shade(version)}
                    style={{ flexGrow: total(same) }}
                    aria-label={`${platformName(kind)} ${version}: ${count(total(same), "cluster")}`}
                  >
                    <b>{version}</b> ×{total(same).toLocaleString("en")}
                  </Link>
                ))}
            </div>
          </li>
        ))}
      </ul>
      {truncated && (
        <Text c="dimmed" fz="xs">
          Only the 1,000 most common releases are counted.
        </Text>
      )}
    </Stack>
  );
}
