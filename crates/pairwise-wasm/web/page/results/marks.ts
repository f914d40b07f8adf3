import { useMemo } from "preact/hooks";
import type { Line } from "../../engine/protocol.js";
import type { State, Update } from "../state.js";

export interface Marks {
  /** By row, whether it passed. */
  verdicts: Map<Line, boolean>;
  /** Marks a row, or unmarks it if it has that mark. */
  toggle(row: Line, passed: boolean): void;
  /** Marks those of the rows that have no mark as passed. */
  passRest(rows: Line[]): void;
  set(results: [Line, boolean][]): void;
}

/** The marks of rows with these columns. */
export function useMarks({ marks }: State, update: Update, names: string[]): Marks {
  const header = names.join("\t");
  const own = marks.find((it) => it.header === header);
  const verdicts = useMemo(() => new Map(own?.results), [own]);
  const set = (results: [Line, boolean][]) => {
    const others = marks.filter((it) => it !== own);
    update({ marks: results.length ? [...others, { header, results }] : others });
  };
  return {
    verdicts,
    toggle(row, passed) {
      const changed = new Map(verdicts).set(row, passed);
      if (verdicts.get(row) === passed) changed.delete(row);
      set([...changed]);
    },
    passRest: (rows) =>
      set([...new Map([...rows.map((row) => [row, true] as const), ...verdicts])]),
    set,
  };
}
