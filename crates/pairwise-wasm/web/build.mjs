// Bundles the page and the npm package: `node build.mjs ENGINE PAGE_FOLDER PACKAGE_FOLDER VERSION`.

import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const [wasm, pageFolder, packageFolder, version] = process.argv.slice(2);

/** The entry with all that it imports. `built:NAME` is the module that `assets` has by that name. */
async function bundle(entry, assets, options) {
  const built = {
    name: "built",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^built:/ }, ({ path }) => ({ path: path.slice(6), namespace: "built" }));
      onLoad({ filter: /./, namespace: "built" }, ({ path }) => assets[path]);
    },
  };
  const common = { entryPoints: [entry], bundle: true, write: false, target: "es2022" };
  return (await build({ ...common, ...options, plugins: [built] })).outputFiles[0].text;
}

// Browsers load no worker and no WebAssembly from a `file:` address, so the page is one file.
async function buildPage(engine, folder) {
  const worker = { contents: await bundle("page/worker.ts"), loader: "text" };
  const script = await bundle("page/main.tsx", { wasm: engine, worker }, { minify: true });
  const style = await bundle("page/styles/all.css", {}, { minify: true, target: "esnext" });
  const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const parts = {
    scriptHash: hash(script),
    styleHash: hash(style),
    script: `<script>${script}</script>`,
    style: `<style>${style}</style>`,
    notice: `<!-- This page holds Preact.\n\n${readFileSync("node_modules/preact/LICENSE")}-->`,
  };
  const page = readFileSync("page/index.html", "utf8").replace(/{{(\w+)}}/g, (_, it) => parts[it]);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/index.html`, page);
}

async function buildPackage(engine, folder) {
  const manifest = {
    name: "testkit-pairwise",
    version,
    description: "The fewest test cases that cover all pairs, or t-tuples, of parameter values",
    keywords: ["pairwise", "combinatorial", "pict", "testing"],
    license: "MIT OR Apache-2.0",
    type: "module",
    types: "./types/package/index.d.ts",
    exports: { types: "./types/package/index.d.ts", default: "./index.js" },
    files: ["index.js", "types/package", "types/engine/protocol.d.ts", "LICENSE-*"],
    engines: { node: ">=20" },
    sideEffects: false,
  };
  const script = await bundle("package/index.ts", { wasm: engine }, { format: "esm" });
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/index.js`, script);
  writeFileSync(`${folder}/package.json`, JSON.stringify(manifest, null, 2) + "\n");
  copyFileSync("package/README.md", `${folder}/README.md`);
  for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) {
    copyFileSync(`../../../${name}`, `${folder}/${name}`);
  }
}

const engine = { contents: readFileSync(wasm), loader: "binary" };
await buildPage(engine, pageFolder);
await buildPackage(engine, packageFolder);
