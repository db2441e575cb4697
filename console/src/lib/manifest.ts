import { LineCounter, isPair, isScalar, parseDocument, stringify, visit } from "yaml";

import { type Fields, isFields } from "./diff";
import { InputError } from "./InputError";

const maxLength = 1 << 20;
const invisible = /[\u00a0\u00ad\u2000-\u200f\u2028-\u202f\u205f-\u2064\u3000\ufeff]/;

export function toYaml(value: unknown): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** Reads one resource from YAML or JSON. It throws an `InputError` that names the line. */
export function parseManifest(text: string): Fields {
  if (text.length > maxLength) {
    throw new InputError("A manifest may have at most 1,048,576 characters.");
  }
  const lineCounter = new LineCounter();
  const refuse = (offset: number, message: string) =>
    new InputError(`Line ${lineCounter.linePos(offset).line}: ${message}`);
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error) {
    throw refuse(
      error.pos[0],
      error.code === "MULTIPLE_DOCS" ? "a second document starts here. Write one resource." : error.message,
    );
  }
  visit(document, {
    Scalar(role, node, path) {
      const { source = "", value } = node;
      const suspect =
        node.type === "PLAIN" && invisible.exec(role === "key" ? source : source.charAt(0) + source.slice(-1));
      if (suspect) {
        const code = suspect[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
        throw refuse(node.range?.[0] ?? 0, `it has the invisible character U+${code}. Type the line again.`);
      }
      const [field, parent] = path
        .filter(isPair)
        .map(({ key }) => (isScalar(key) ? String(key.value) : ""))
        .toReversed();
      const alwaysText =
        field === "version" || field === "description" || /labels$|^annotations$|^tags$/i.test(parent ?? "");
      // So 1.30 and 007 keep their zeros. The API takes any number as text.
      if (
        (typeof value === "number" && String(value) !== source) ||
        (alwaysText && role === "value" && value !== null)
      ) {
        node.value = source;
      }
    },
  });
  const resource = toValue(() => document.toJS());
  if (!isFields(resource)) {
    throw new InputError("Write the fields of one resource, such as “description: …”.");
  }
  return resource;
}

/** Aliases fail only when they are resolved: one that is unknown, contains itself or repeats too much. */
function toValue(resolve: () => unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(resolve()));
  } catch (cause) {
    throw new InputError(`An alias cannot be resolved: ${String(cause)}`, { cause });
  }
}
