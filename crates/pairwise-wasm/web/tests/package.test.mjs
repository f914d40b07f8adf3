// The npm package, installed from its archive, against the command.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { BROWSERS, command, launch, scratch, uniform } from "./support.mjs";

const run = (program, ...words) => execFileSync(program, words, { cwd: scratch, encoding: "utf8" });
writeFileSync(join(scratch, "package.json"), '{ "type": "module" }');
writeFileSync(join(scratch, "entry.js"), 'export * from "testkit-pairwise";');
run("npm", "install", "--offline", "--no-audit", "--no-fund", process.env.PAIRWISE_ARCHIVE);
const { load, PairwiseError } = await import(pathToFileURL(join(scratch, "entry.js")));
const pairwise = await load();

const text = (bytes) => new TextDecoder().decode(bytes);
let seed = 1;
const below = (bound) => (seed = (seed * 48271) % 0x7fffffff) % bound;
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

function constrained(width) {
  const sizes = times(width, () => 2 + below(4));
  const differs = (at) => `[P${at % width}] <> ${1 + below(sizes[at % width] - 1)}`;
  const rules = times(width, (at) => `${differs(at)} OR ${differs(at + 1 + below(width - 1))};`);
  return [...sizes.map((size, at) => `P${at}: ${times(size, String)}`), ...rules].join("\n");
}

/** Two groups of alternatives, and some implications: a job for the engine for product lines. */
function productLine() {
  const group = (first) =>
    times(12, (a) => times(a, (b) => `-${first + a} -${first + b} 0`)).flat();
  const implications = times(40, () => `-${25 + below(36)} ${1 + below(60)} ${1 + below(60)} 0`);
  const clauses = [...group(1), ...group(13), ...implications];
  return [`p cnf 60 ${clauses.length}`, ...clauses].join("\n");
}

const ODD = `A: x | y, z (5), ~bad\nB: 1, 2, ~-1\nC: é, 😀, =1+1\nD: p, q\n$R: ok, no
{ B, C, D } @ 2\nIF [A] = "x" THEN [$R] = "ok";`;

test("it gives the command's rows", () => {
  const jobs = [
    [BROWSERS],
    [ODD],
    [productLine()],
    [productLine(), { effort: "fast", seed: 2 ** 40 }],
    [uniform(13, 3)],
    [uniform(12, 6), { maxRows: 20 }],
    [uniform(14, 4), { order: 3 }],
    [uniform(8, 3), { order: 4 }],
    [uniform(8, 9) + "[P0] <> [P1]; [P2] <> [P3] OR [P4] = [P5];"],
    [
      "[Parameter]\na (int) : [1..5]\nb (int) : [1..5]\nc (boolean) : true, false\n[Constraint]\na + b < 8",
    ],
    [
      "Model m\nParameters:\n a : Boolean\n b : {x, y, z}\n c : [1 .. 4]\nConstraints:\n # a => c > 2 #",
    ],
    ["features\n\tCar\n\t\talternative\n\t\t\tPetrol\n\t\t\tElectric\n\t\toptional\n\t\t\tRoof"],
    ...times(8, (seed) => [constrained(6 + 2 * seed), { seed, order: 2 + (seed % 4 === 0) }]),
  ];
  for (const [model, options = {}] of jobs) {
    const flags = Object.entries(options).map(([key, value]) => ` --${key} ${value}`);
    const expected = command(model, `MODEL${flags.join("").replace("maxRows", "max-rows")}`);
    const { names, rows } = pairwise.generate(model, options);
    const lines = [names, ...rows.map((row) => names.map((name) => row[name]))];
    assert.equal(lines.map((line) => line.join("\t") + "\n").join(""), expected, model);
  }
});

test("it writes the command's files", () => {
  const { rows } = pairwise.generate(ODD);
  for (const format of ["csv", "xlsx", "json", "markdown", "github-matrix"]) {
    const expected = command(ODD, `MODEL --format ${format}`, "buffer");
    assert.deepEqual(Buffer.from(pairwise.write(ODD, rows, format)), expected, format);
  }
});

test("a model of data keeps its values", () => {
  const parameters = { ["__proto__"]: [1, 2.5, null], b: [true, "Office (2019)", "~a|b, c"] };
  const model = { parameters, constraints: ['[b] <> "true"'] };
  const { rows, impossible } = pairwise.generate(model);
  assert.deepEqual(new Set(rows.map((row) => row["__proto__"])), new Set([1, 2.5, null]));
  assert.deepEqual(new Set(rows.map((row) => row.b)), new Set(parameters.b.slice(1)));
  assert.deepEqual([rows.length, impossible], [6, 3]);
  assert.match(text(pairwise.write(model, rows, "csv")), /,"~a\|b, c"\n/);
  assert.match(pairwise.check(model).at(-1).message, /no test case with `true`/);
});

test("it verifies, explains and locates", () => {
  const { rows, covered } = pairwise.generate(BROWSERS);
  assert.equal(pairwise.verify(BROWSERS, rows).complete, true);
  const part = pairwise.verify(BROWSERS, rows.slice(0, 4));
  assert.deepEqual([part.complete, part.missingTuples.length], [false, covered - part.covered]);
  assert.deepEqual(pairwise.curve(BROWSERS, rows).slice(3, 4), [part.covered]);
  const broken = pairwise.verify(BROWSERS, [...rows, { ...rows[0], OS: "macOS", Width: "360" }]);
  assert.deepEqual([broken.complete, broken.violations[0].row], [false, rows.length]);

  const { row, constraints } = pairwise.explain(BROWSERS, { Browser: "Safari", Width: "360" });
  assert.deepEqual([row, constraints.length], [null, 2]);
  assert.equal(pairwise.explain(BROWSERS, { Browser: "Safari" }).row.OS, "macOS");

  const results = [];
  let diagnosis = { next: rows };
  while (diagnosis.next.length) {
    const passes = ({ OS, Width }) => !(OS === "Linux" && Width === "768");
    results.push(...diagnosis.next.map((row) => ({ row, passed: passes(row) })));
    diagnosis = pairwise.locate(BROWSERS, results);
  }
  assert.deepEqual(diagnosis.suspects[0].values, { OS: "Linux", Width: "768" });
});

test("bad input is refused with its place and cause", () => {
  const model = 'A: 😀, b\r\nB: c, d\r\n[A] = "😀" OR [Bee] = "c";';
  const [{ start, end }] = pairwise.check(model)[0].places;
  assert.deepEqual([model.slice(start.offset, end.offset), start.line], ["[Bee]", 2]);
  assert.throws(() => pairwise.generate(model), PairwiseError);
  const row = { OS: "BeOS", Browser: "Chrome", Width: "360", Account: "guest" };
  for (const [call, message] of [
    [() => pairwise.generate(BROWSERS, { oder: 3 }), /unknown field `oder`/],
    [() => pairwise.generate(BROWSERS, { order: 9 }), /from 1 to 4/],
    [() => pairwise.generate(BROWSERS, { seconds: 1 }), /needs the effort `best`/],
    [() => pairwise.generate(uniform(2000, 9), { order: 4 }), /too many/],
    [() => pairwise.generate({ parameters: { a: [1] }, constraint: [] }), /no field `constraint`/],
    [() => pairwise.generate({ parameters: { a: [1, "1"] } }), /print alike/],
    [() => pairwise.generate({ parameters: { a: [{}] } }), /primitives/],
    [() => pairwise.generate({ parameters: { a: ["\t"] } }), /tab/],
    [() => pairwise.verify({ parameters: { a: ["3.10"] } }, [{ a: 3.1 }]), /no value `3.1`/],
    [() => pairwise.verify(BROWSERS, [row]), /row 1: `OS` has no value `BeOS`/],
    [() => pairwise.locate(BROWSERS, [{ row, passed: false }]), /row 1: `OS` has no value/],
  ]) {
    assert.throws(call, message);
  }
});

test("a search ends by the clock, by a stop or by a throw", () => {
  const model = uniform(12, 6);
  const endless = { effort: "best", seconds: 1e6 };
  const onProgress = () => assert.fail("mine");
  assert.throws(() => pairwise.generate(model, { ...endless, onProgress }), /mine/);
  for (const options of [
    { effort: "best", seconds: 0.1 },
    { ...endless, onProgress: ({ rows }) => rows && "stop" },
  ]) {
    assert.equal(pairwise.verify(model, pairwise.generate(model, options).rows).complete, true);
  }
});

test("its types hold, and its README's example runs", () => {
  copyFileSync("tests/types.ts", join(scratch, "types.ts"));
  run(resolve("node_modules/.bin/tsc"), "--strict", "--noEmit", "--module", "nodenext", "types.ts");
  const [, example] = readFileSync("package/README.md", "utf8").match(/```js\n(.*?)```/s);
  assert.match(run("node", "--input-type=module", "--eval", example), /macOS Safari 360/);
});

test("it runs in a browser", async (context) => {
  const browser = await launch();
  context.after(() => browser.close());
  const script = readFileSync(join(scratch, "node_modules/testkit-pairwise/index.js"), "utf8");
  const inPage = async ([script, model]) => {
    const module = await import(
      URL.createObjectURL(new Blob([script], { type: "text/javascript" }))
    );
    return (await module.load()).generate(model);
  };
  const page = await browser.newPage();
  assert.deepEqual(await page.evaluate(inPage, [script, BROWSERS]), pairwise.generate(BROWSERS));
});
