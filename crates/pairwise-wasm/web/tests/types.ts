// Compiled against the installed package, and not run.

import { type Row, load } from "testkit-pairwise";

const pairwise = await load();
const model = { parameters: { os: ["linux", "mac"], cores: [1, 8] } } as const;
const { rows } = pairwise.generate(model, { order: 2, onProgress: () => "stop" });

export const row: { os: "linux" | "mac"; cores: 1 | 8 } = rows[0];
export const inline: number = pairwise.generate({ parameters: { n: [1, 2] } }).rows[0].n;
export const parsed: Row[] = pairwise.generate("A: 1, 2").rows;
pairwise.verify(model, rows);
// @ts-expect-error: there is no such parameter.
rows[0].browser;
// @ts-expect-error: there is no such value.
pairwise.explain(model, { os: "beos" });
