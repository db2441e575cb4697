import { defineConfig } from "@playwright/test";

import tests from "../playwright.config";

// The benchmark and the screenshot drive the browser as the tests do, and each starts a server of its own.
export default defineConfig({
  testMatch: ["bench.ts", "screenshot.ts"],
  use: tests.use,
  outputDir: "../test-results",
  reporter: "list",
  timeout: 0,
  expect: tests.expect,
});
