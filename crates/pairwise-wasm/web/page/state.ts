// All that the user has entered. It is stored as it is, so docs/pairwise-web.md describes it.

import type { Condition, Line, Rule, Suite } from "../engine/protocol.js";

export const VERSION = 1;

/** A row of the table, as typed. */
export interface Entry {
  name: string;
  values: string;
}

export interface State {
  version: typeof VERSION;
  /** Which of the two drafts is the model. */
  mode: "table" | "text";
  entries: Entry[];
  /** Their conditions count the `entries`. */
  rules: Rule[];
  text: string;
  /** Whether the text is the user's own, and not just written from the table. */
  isTextEdited: boolean;
  dialect: {
    separator: string;
    aliasSeparator: string;
    negativePrefix: string;
    caseSensitive: boolean;
    lenient: boolean;
  };
  /** Null leaves it to the engine: pairs, or single values for a lone parameter. */
  order: number | null;
  seed: number;
  seconds: number;
  /** How many of the first rows are kept. */
  budget: number | null;
  /** By the parameters' names, so that a mark is never read against other columns. */
  marks: { header: Line; results: [Line, passed: boolean][] }[];
  /** A suite that the clock or the user ended, and so cannot be made again, with what it is for. */
  found: { request: string; suite: Suite } | null;
}

export type Update = (change: Partial<State>) => void;

export const BLANK: State = {
  version: VERSION,
  mode: "table",
  entries: [],
  rules: [],
  text: "",
  isTextEdited: false,
  dialect: {
    separator: ",",
    aliasSeparator: "|",
    negativePrefix: "~",
    caseSensitive: false,
    lenient: false,
  },
  order: null,
  seed: 0,
  seconds: 30,
  budget: null,
  marks: [],
  found: null,
};

export const EXAMPLE: State = {
  ...BLANK,
  entries: [
    { name: "Browser", values: "Chrome, Firefox, Safari, Edge" },
    { name: "System", values: "Windows, macOS, Linux" },
    { name: "Account", values: "Guest, Member, Admin" },
    { name: "Payment", values: "Card, Invoice, Voucher" },
    { name: "Language", values: "English, German, Japanese" },
  ],
  rules: [
    {
      when: [{ parameter: 0, negated: false, values: ["Safari"] }],
      then: { parameter: 1, negated: false, values: ["macOS"] },
    },
  ],
};

export function withText(text: string): State {
  // A text area counts every line end as one character, and so must the places of errors.
  return { ...BLANK, mode: "text", text: text.replace(/\r\n?/g, "\n"), isTextEdited: true };
}

type Test = (value: any) => boolean;
const isText: Test = (value) => typeof value === "string";
const isTruth: Test = (value) => typeof value === "boolean";
const isCount: Test = (value) => Number.isSafeInteger(value) && value >= 0;
const isPositive: Test = (value) => isCount(value) && value > 0;
const orNull = (test: Test) => (value: unknown) => value === null || test(value);
const listOf = (test: Test) => (value: unknown) => Array.isArray(value) && value.every(test);
const shaped =
  <T>(tests: Record<keyof T, Test>): Test =>
  (value) =>
    Object.entries<Test>(tests).every(([key, test]) => test(value?.[key]));

const isCondition = shaped<Condition>({
  parameter: orNull(isCount),
  negated: isTruth,
  values: listOf(isText),
});

const isState = shaped<State>({
  version: (version) => version === VERSION,
  mode: (mode) => mode === "table" || mode === "text",
  entries: listOf(shaped<Entry>({ name: isText, values: isText })),
  rules: listOf(shaped<Rule>({ when: listOf(isCondition), then: isCondition })),
  text: isText,
  isTextEdited: isTruth,
  dialect: shaped<State["dialect"]>({
    separator: isText,
    aliasSeparator: isText,
    negativePrefix: isText,
    caseSensitive: isTruth,
    lenient: isTruth,
  }),
  order: orNull(isPositive),
  seed: isCount,
  seconds: isPositive,
  budget: orNull(isPositive),
  marks: listOf(shaped({ header: isText, results: listOf(shaped({ 0: isText, 1: isTruth })) })),
  found: orNull(
    shaped({ request: isText, suite: shaped({ names: listOf(isText), rows: listOf(isText) }) }),
  ),
});

export function parseState(json: string): State {
  const state = JSON.parse(json);
  if (state?.version > VERSION) throw new Error("it is from a newer version of this page");
  if (!isState(state)) throw new Error("it is damaged");
  return state;
}
