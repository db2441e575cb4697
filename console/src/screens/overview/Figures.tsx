import { Skeleton } from "@mantine/core";
import { CircleAlert, GitCompareArrows, Hourglass, type LucideIcon, RefreshCw, ShieldAlert } from "lucide-react";
import { Link } from "react-router";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import type { Tone } from "@/components/badges";
import { count } from "@/lib/words";

import { type View, coversPools, listPath, views } from "../clusters/search";
import { total, useSummary } from "../clusters/summary";
import classes from "./Overview.module.css";

/** The API counts only clusters, so pools are counted from one page of their list. */
const poolsCounted = 50;

interface FigureProps {
  view: View;
  icon: LucideIcon;
  tone: Tone;
  hint: string;
}

/** Figures counts what needs a look. Each count has the same filter as the list that it leads to. */
export function Figures() {
  return (
    <div className={classes.figures}>
      <Figure view="failing" icon={CircleAlert} tone="bad" hint="Degraded, failed or missing" />
      <Figure view="drifted" icon={GitCompareArrows} tone="warn" hint="Differ from their spec" />
      <Figure view="violating" icon={ShieldAlert} tone="warn" hint="Break a guardrail" />
      <Figure view="expiring" icon={Hourglass} tone="warn" hint="Within seven days" />
      <Figure view="running" icon={RefreshCw} tone="busy" hint="An operation is running" />
    </div>
  );
}

function Figure({ view, icon: Icon, tone, hint }: FigureProps) {
  const { data, isError } = useSummary({ show: view });
  const clusters = total(data?.groups);
  const pools = useApi(
    ["listNodePools", view],
    (options) =>
      client.listNodePools("projects/-/clusters/-", {
        ...options,
        filter: views[view].filter(),
        pageSize: poolsCounted,
      }),
    { enabled: coversPools({ show: view }) },
  ).data;
  const pending = isError ? "?" : <Skeleton h={26} w={40} my={7} />;
  return (
    <Link
      to={listPath({ show: view })}
      className={classes.figure}
      data-tone={clusters > 0 || pools?.nodePools ? tone : "neutral"}
    >
      <div className={classes.figureLabel}>
        {views[view].label}
        <Icon size={16} />
      </div>
      <div className={classes.figureValue}>
        {data ? clusters.toLocaleString("en") : pending}
        {pools?.nodePools && (
          <span>
            and {pools.nextPageToken && "over "}
            {count(pools.nodePools.length, "pool")}
          </span>
        )}
      </div>
      <div className={classes.figureHint}>{hint}</div>
    </Link>
  );
}
