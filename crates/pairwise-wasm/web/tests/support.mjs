// What the tests share. `cargo xtask web` sets the variables that they read.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export const scratch = mkdtempSync(join(tmpdir(), "pairwise-web-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** What the `pairwise` command prints for a model, which takes the place of `MODEL`. */
export function command(model, line, encoding = "utf8") {
  const path = join(scratch, "model");
  writeFileSync(path, model);
  const words = line.split(" ").map((word) => (word === "MODEL" ? path : word));
  return execFileSync(process.env.PAIRWISE, words, { cwd: scratch, encoding, stdio: "pipe" });
}

export function launch() {
  const found = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.PAIRWISE_TEST_BROWSER ?? found.find(existsSync);
  if (!executablePath) throw new Error("put chromium on PATH, or set PAIRWISE_TEST_BROWSER");
  return chromium.launch({ executablePath });
}

/** A model of so many parameters, each with so many values. */
export function uniform(parameters, values) {
  const list = Array.from({ length: values }, (_, value) => `v${value}`).join(", ");
  return Array.from({ length: parameters }, (_, at) => `P${at}: ${list}\n`).join("");
}

export const BROWSERS = `OS: Windows, macOS, Linux
Browser: Chrome, Firefox, Safari
Width: 360, 768, 1920
Account: guest, member
IF [Browser] = "Safari" THEN [OS] = "macOS";
IF [OS] = "macOS" THEN [Width] > 360;
`;
