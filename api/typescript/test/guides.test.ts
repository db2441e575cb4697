import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { promisify } from "node:util";

// tools/test-typescript has put each page in guides/, and its ts blocks, compiled as one program.
for (const guide of ["typescript", "portal"]) {
  test(`docs/${guide}.md runs, and prints what its text blocks show`, async () => {
    const { stdout } = await promisify(execFile)(process.execPath, [`guides/${guide}.js`], { timeout: 120_000 });
    const page = await readFile(`guides/${guide}.md`, "utf8");
    const shown = [...page.matchAll(/^```text\n(.*?)^```/gms)].map(([, lines = ""]) => lines).join("");
    assert.notEqual(shown, "");
    assert.match(stdout, asPattern(shown));
  });
}

/** A line of … stands for any lines, and a … within a line for any text. */
function asPattern(shown: string): RegExp {
  const literal = shown.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^${literal.replace(/^…\n/gm, "(.*\n)*").replaceAll("…", ".*")}$`);
}
