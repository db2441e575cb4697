/** Makes a person's text one value of a list filter. */
export function quote(text: string): string {
  return `"${text.replaceAll(/["\\]/g, "\\$&")}"`;
}

/** Joins the parts of a list filter that are set. */
export function allOf(...parts: (string | false | undefined)[]): string {
  const set = parts.filter(Boolean);
  return set.length === 1 ? set.join("") : set.map((part) => `(${part})`).join(" AND ");
}

/** Returns the filter for a field that has `text` anywhere in it, or nothing if there is no text. */
export function containing(field: string, text: string): string | undefined {
  return text.trim() ? `${field} = ${quote(`*${text.trim()}*`)}` : undefined;
}
