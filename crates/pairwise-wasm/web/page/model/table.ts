// The table as it is typed, and the changes that keep its rules in step with it.

import { plainProblem } from "../../engine/fault.js";
import type { Condition, Problem, Rule, Table } from "../../engine/protocol.js";
import type { Entry } from "../state.js";

export interface Draft {
  entries: Entry[];
  rules: Rule[];
}

/** A value in quotes, or else all up to the next comma, which may be a Chinese or Japanese one. */
const VALUE = /\s*"((?:[^"]|"")*)"\s*(?=[,，、]|$)|[^,，、]+/g;

export function splitValues(typed: string): string[] {
  return Array.from(typed.matchAll(VALUE))
    .filter(([whole]) => whole.trim() !== "")
    .map(([whole, quoted]) => quoted?.replaceAll('""', '"') ?? whole.trim());
}

/** Warnings where the values may not be split as was meant. */
export function doubts(typed: string): Problem[] {
  const bare = typed.replace(/"[^"]*"/g, "");
  // `1,2,300` has three values, but `500, 1,000` and `0,5, 1,5` probably have two.
  const number = bare.match(/, /.test(bare) ? /\d+,\d+/ : /\d+,0\d\d/)?.[0];
  const message = number
    ? `\`${number}\` is read as two values; if it is one, put it in quotes`
    : /^[^,，、]+;[^,，、]+$/.test(bare) &&
      "this is read as one value; separate values with commas";
  return message ? [{ ...plainProblem(message), isError: false }] : [];
}

export function joinValues(cells: string[]): string {
  const quoted = (cell: string) =>
    /^"|[,，、]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
  return cells
    .map((cell) => quoted(cell.trim()))
    .filter((cell) => cell !== "")
    .join(", ");
}

/** For each parameter, its entry. Blank entries are passed over. */
export function filledEntries(entries: Entry[]): number[] {
  return [...entries.keys()].filter((at) => (entries[at].name + entries[at].values).trim() !== "");
}

export function tableOf({ entries, rules }: Draft): Table {
  const filled = filledEntries(entries);
  return {
    parameters: filled.map((at) => ({
      name: entries[at].name.trim(),
      values: splitValues(entries[at].values),
    })),
    rules: renumbered(rules, (entry) => (filled.includes(entry) ? filled.indexOf(entry) : null)),
  };
}

function mapConditions(rules: Rule[], change: (condition: Condition) => Condition): Rule[] {
  return rules.map(({ when, then }) => ({ when: when.map(change), then: change(then) }));
}

function renumbered(rules: Rule[], place: (parameter: number) => number | null): Rule[] {
  return mapConditions(rules, (condition) => ({
    ...condition,
    parameter: condition.parameter === null ? null : place(condition.parameter),
  }));
}

/** Puts `added` in place of the entry `at`. Rules that named it must then choose another. */
export function splice({ entries, rules }: Draft, at: number, added: Entry[]): Draft {
  return {
    entries: entries.toSpliced(at, 1, ...added),
    rules: renumbered(rules, (it) => (it < at ? it : it > at ? it + added.length - 1 : null)),
  };
}

/** Where just one value is respelt, the rules follow. */
export function retype({ entries, rules }: Draft, at: number, entry: Entry): Draft {
  const [before, after] = [splitValues(entries[at]?.values ?? ""), splitValues(entry.values)];
  const changed = [...before.keys()].filter((place) => before[place] !== after[place]);
  const [old, respelt] = [before[changed[0]], after[changed[0]]];
  const isRespelt = before.length === after.length && changed.length === 1;
  const follow = (condition: Condition) =>
    isRespelt && condition.parameter === at && !before.includes(respelt) && !after.includes(old)
      ? { ...condition, values: condition.values.map((it) => (it === old ? respelt : it)) }
      : condition;
  return { entries: entries.toSpliced(at, 1, entry), rules: mapConditions(rules, follow) };
}

/** Tells a model, in any syntax, from cells. Those are bare names, or start with a name and a tab. */
export function isModelText(text: string): boolean {
  const startsWithCell = /^[^\n\t:]*\t(?!\s*:)/.test(text);
  return !startsWithCell && /[:,<]|^[ \t]+\S|^p cnf/m.test(text);
}

/** Cells from a spreadsheet, with a parameter in each row or in each column. */
export function pastedEntries(text: string, by: "row" | "column"): Entry[] {
  const rows = text.split(/\r\n?|\n/).map((line) => line.split("\t"));
  const lists = by === "row" ? rows : rows[0].map((_, at) => rows.map((row) => row[at] ?? ""));
  // With just one cell beside each name, that cell is a list already.
  const areLists = lists.every((cells) => cells.length <= 2);
  return lists
    .filter((cells) => cells.some((cell) => cell.trim() !== ""))
    .map(([name, ...cells]) => ({
      name: name.trim(),
      values: areLists ? cells.join("") : joinValues(cells),
    }));
}

export function describeRule({ parameters }: Table, { when, then }: Rule): string {
  const phrase = ({ parameter, negated, values }: Condition, verbs: string[]) =>
    `${parameters[parameter!].name} ${verbs[+negated]} ${values.join(" or ")}`;
  const conditions = when.map((condition) => phrase(condition, ["is", "is not"]));
  return `If ${conditions.join(" and ")}, then ${phrase(then, ["must be", "must not be"])}`;
}
