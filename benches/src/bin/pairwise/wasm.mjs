// Prints the package's rows as the command would, the seconds of its first call, and the median of
// the later ones.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [entry, path, order, budget] = process.argv.slice(1);
const pairwise = await (await import(pathToFileURL(entry))).load();
const model = readFileSync(path, "utf8");

let suite;
function time() {
  const start = performance.now();
  suite = pairwise.generate(model, { order: Number(order) });
  return (performance.now() - start) / 1000;
}

const first = time();
const later = [time()];
while (later.reduce((sum, seconds) => sum + seconds) < budget) later.push(time());
later.sort((a, b) => a - b);

const lines = [suite.names, ...suite.rows.map((row) => suite.names.map((name) => row[name]))];
const printed = lines.map((line) => line.join("\t") + "\n").join("");
console.log(JSON.stringify([printed, first, later[(later.length - 1) >> 1]]));
