import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

import type { Tone } from "./badges";
import classes from "./tones.module.css";

const icons = { good: CircleCheck, busy: Info, neutral: Info, warn: TriangleAlert, bad: CircleAlert };

export function Notice({
  tone = "neutral",
  title,
  children,
}: {
  tone?: Tone;
  title?: ReactNode;
  children?: ReactNode;
}) {
  const Icon = icons[tone];
  return (
    <div className={classes.notice} data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon size={17} />
      <div>
        {title && <div className={classes.noticeTitle}>{title}</div>}
        {children}
      </div>
    </div>
  );
}
