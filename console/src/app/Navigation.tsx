import {
  Activity,
  Boxes,
  Cloud,
  DraftingCompass,
  Folders,
  Gauge,
  Milestone,
  ScrollText,
  ShieldCheck,
} from "lucide-react";
import { Link, useLocation } from "react-router";

import type { WatchState } from "@/api/watch";

import { Account } from "./Account";
import classes from "./Shell.module.css";

const sections = {
  Fleet: [
    { path: "", label: "Overview", icon: Gauge },
    { path: "clusters", label: "Clusters", icon: Boxes },
    { path: "rollouts", label: "Rollouts", icon: Milestone },
  ],
  Activity: [
    { path: "operations", label: "Operations", icon: Activity },
    { path: "audit", label: "Audit log", icon: ScrollText },
  ],
  Rules: [
    { path: "guardrails", label: "Guardrails", icon: ShieldCheck },
    { path: "blueprints", label: "Blueprints", icon: DraftingCompass },
  ],
  Accounts: [
    { path: "projects", label: "Projects", icon: Folders },
    { path: "providers", label: "Providers", icon: Cloud },
  ],
};

const watchWords = { connecting: "Connecting", live: "Live", lost: "Not live" };

/** A resource's page has its name as its path, so `projects/shop/clusters/web` belongs under `clusters`. */
function collectionOf(pathname: string): string {
  const [, first = "", , third] = pathname.split("/");
  return first.startsWith("new-") ? `${first.slice("new-".length)}s` : (first === "projects" && third) || first;
}

export function Navigation({ watch, onNavigate }: { watch: WatchState; onNavigate?: () => void }) {
  const current = collectionOf(useLocation().pathname);
  return (
    <>
      <nav aria-label="Main" className={classes.nav}>
        {Object.entries(sections).map(([heading, links]) => (
          <div key={heading}>
            <div className={classes.heading}>{heading}</div>
            {links.map(({ path, label, icon: Icon }) => (
              <Link
                key={path}
                to={`/${path}`}
                onClick={onNavigate}
                className={classes.link}
                aria-current={path === current ? "page" : undefined}
              >
                <Icon size={17} />
                {label}
              </Link>
            ))}
          </div>
        ))}
      </nav>
      <div className={classes.watch} data-state={watch}>
        {watchWords[watch]}
      </div>
      <Account />
    </>
  );
}
