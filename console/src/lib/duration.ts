const units = { d: 86_400, h: 3600, m: 60, s: 1 };

/** Turns `3d` or `1h 30m` into the API's seconds, such as `5400s`. It returns nothing for any other text. */
export function parseDuration(text: string): string | undefined {
  if (!/^(\d{1,9}(\.\d+)?[dhms])+$/i.test(text.replaceAll(/(?<=\D)\s+|\s+(?=\D|$)|^\s+/g, ""))) {
    return undefined;
  }
  const parts = [...text.toLowerCase().matchAll(/([\d.]+)\s*([dhms])/g)];
  const seconds = parts.reduce((sum, [, number, unit]) => sum + Number(number) * units[unit as keyof typeof units], 0);
  return `${Math.round(seconds)}s`;
}

/** Turns the API's `5400s` into `1h 30m`. No time at all is `""`. */
export function formatDuration(duration = "0s"): string {
  let left = Math.ceil(Number.parseFloat(duration));
  return Object.entries(units)
    .flatMap(([unit, length]) => {
      const number = Math.floor(left / length);
      left -= number * length;
      return number > 0 ? `${number}${unit}` : [];
    })
    .join(" ");
}
