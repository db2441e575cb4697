import { Link } from "react-router";

import { Panel } from "@/components/Page";
import { idOf } from "@/lib/names";
import { count } from "@/lib/words";

import { listPath } from "../clusters/search";
import { useSummary } from "../clusters/summary";
import classes from "./Overview.module.css";
import { More } from "./Rows";

const shown = 8;

/** Projects shows who has the most clusters. */
export function Projects() {
  const groups = useSummary({}, "project").data?.groups;
  return (
    groups && (
      <Panel title="Clusters by project" actions={<More to="/projects">All projects</More>}>
        <div className={classes.projects}>
          {groups.slice(0, shown).map(({ values, clusters = 0, nodes = 0 }) => (
            <Link key={values?.project} to={listPath({ project: idOf(values?.project) })}>
              <b>{idOf(values?.project)}</b>
              <span>
                {count(clusters, "cluster")}, {count(nodes, "node")}
              </span>
            </Link>
          ))}
        </div>
      </Panel>
    )
  );
}
