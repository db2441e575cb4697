import { useSyncExternalStore } from "react";

const units: [Intl.RelativeTimeFormatUnit, number][] = [
  ["year", 365 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];
const relative = new Intl.RelativeTimeFormat("en");
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

const tickMs = 15_000;
const currentTick = () => Math.floor(Date.now() / tickMs);

function onTick(notify: () => void): () => void {
  const timer = setInterval(notify, tickMs);
  return () => clearInterval(timer);
}

function fromNow(date: Date): string {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const [unit, length] = units.find(([, each]) => Math.abs(seconds) >= each) ?? [];
  if (!unit || !length) {
    return seconds > 5 ? "in a moment" : "just now";
  }
  return relative.format(Math.round(seconds / length), unit);
}

/** Time shows a time as `5 minutes ago`, or in full. The other form shows on hover. */
export function Time({ value, exact }: { value: string | undefined; exact?: boolean }) {
  useSyncExternalStore(onTick, currentTick);
  if (!value) {
    return null;
  }
  const [short, full] = [fromNow(new Date(value)), absolute.format(new Date(value))];
  return (
    <time dateTime={value} title={exact ? short : full} style={{ whiteSpace: exact ? undefined : "nowrap" }}>
      {exact ? full : short}
    </time>
  );
}
