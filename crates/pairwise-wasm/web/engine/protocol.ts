// The messages that the Rust crate answers. `src/request.rs` is their other side.

/** A model's text, in any syntax that the `pairwise` command reads, with options for PICT's. */
export interface ModelText {
  text: string;
  /** What stands between values. The default is `,`. */
  separator?: string;
  /** What stands between the names of one value. The default is `|`. */
  aliasSeparator?: string;
  /** What marks a negative value. The default is `~`. */
  negativePrefix?: string;
  caseSensitive?: boolean;
  /** Lets unknown names and values pass with a warning, as PICT does. */
  lenient?: boolean;
}

export interface Options {
  /** Covers every combination of values of any so many parameters. The default is 2. */
  order?: number;
  effort?: "fast" | "default" | "best";
  /** The time for the effort `best`. The default is 30. */
  seconds?: number;
  /** Picks another suite of about the same size. */
  seed?: number;
  /** At most so many rows, which cover as much as they can. */
  maxRows?: number;
}

export interface Progress {
  /** The share of the first complete suite that is built, from 0 to 1. */
  done: number;
  /** The size of the best complete suite so far. */
  rows: number | null;
  lowerBound: number;
}

export interface Summary {
  /** The tuples that the rows hold. */
  covered: number;
  /** The possible tuples that they do not, which are none without `maxRows`. */
  missing: number;
  /** The tuples that no valid row can hold. */
  impossible: number;
  /** A number of rows that no complete suite can go below. */
  lowerBound: number;
  /** Whether it is proved that no suite is smaller. */
  optimal: boolean;
}

/** Counted from 0, in the units of a JavaScript string. */
export interface Point {
  offset: number;
  line: number;
  column: number;
}

/** An error or a warning. */
export interface Problem {
  isError: boolean;
  message: string;
  help: string[];
  /** In the model's text, or in its constraints joined by line breaks. */
  places: { start: Point; end: Point; label: string }[];
  /** The parameter that it is about, in a model that is not a text. */
  parameter: number | null;
  /** The constraints that it is about, counted from 0, where they are known. */
  rules: number[];
}

export type Format =
  "tsv" | "csv" | "xlsx" | "json" | "markdown" | "github-matrix" | "pict" | "pict-json";

export interface Parameter {
  name: string;
  values: string[];
}

export interface Condition {
  parameter: number | null;
  negated: boolean;
  values: string[];
}

export interface Rule {
  when: Condition[];
  then: Condition;
}

export interface Table {
  parameters: Parameter[];
  rules: Rule[];
  constraints?: readonly string[];
}

export type Source = { text: ModelText } | { table: Table };

/** A row's values, joined by tabs. */
export type Line = string;
export type Named = [name: string, value: string];
export type Cell = [parameter: number, value: number];
/** A number is the first row that covers the pair. */
export type Pair = number | "absent" | "impossible" | "none";

export interface Suite extends Summary {
  names: string[];
  rows: Line[];
}

export interface Requests {
  decode: { file: Uint8Array };
  pict: { table: Table };
  check: { model: Source };
  generate: { model: Source; options: Options };
  verify: { model: Source; options: Options; rows: Line[] };
  curve: { model: Source; options: Options; rows: Line[] };
  pairs: { model: Source; rows: Line[]; down: Cell[]; across: Cell[] };
  explain: { model: Source; values: Named[] };
  locate: { model: Source; options: Options; results: [Line, passed: boolean][] };
  write: { model: Source; rows: Line[]; format: Format; verdicts?: string[] };
}

export interface Answers {
  decode: string;
  pict: string;
  check: { parameters: Parameter[]; warnings: Problem[] };
  generate: Suite;
  verify: Pick<Summary, "covered" | "missing" | "impossible"> & {
    complete: boolean;
    missingTuples: Named[][];
    violations: { row: number; constraint: string }[];
  };
  curve: number[];
  pairs: Pair[];
  explain: { row: Line | null; constraints: { number: number; text: string }[] };
  locate: {
    suspects: { values: Named[]; failures: number; cause: number | null }[];
    suspectCount: number;
    unexplained: number[];
    next: Line[];
    unfit: [result: number, cause: string][];
  };
  write: Uint8Array<ArrayBuffer>;
}

export type Operation = keyof Requests;

export interface Fault {
  kind:
    | "Model"
    | "Constraint"
    | "Unsatisfiable"
    | "RequiredRow"
    | "Options"
    | "Suite"
    | "TooLarge"
    | "TooHard"
    | "Interrupted"
    | "Crashed";
  message: string;
  problems: Problem[];
}

export type Reply<O extends Operation> = { value: Answers[O] } | { fault: Fault };
