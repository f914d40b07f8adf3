// The npm package: the engine's messages as functions on rows that are objects.

import { plainFault } from "../engine/fault.js";
import type * as Protocol from "../engine/protocol.js";
import type { Fault, Format, Options, Problem, Progress, Summary } from "../engine/protocol.js";
import { type Engine, type Observer, startEngine } from "./engine.js";
import { type Model, type Row, Spelling, sourceOf } from "./model.js";

export type { ModelText, Point } from "../engine/protocol.js";
export type { ModelData, Value } from "./model.js";
export type { Format, Model, Options, Problem, Progress, Row, Summary };

export interface Suite<M extends Model> extends Summary {
  /** The parameters, in their order. */
  names: string[];
  rows: Row<M>[];
}

export interface Coverage<M extends Model> extends Omit<Summary, "lowerBound" | "optimal"> {
  /** Whether every row is valid, and every possible tuple is there. */
  complete: boolean;
  /** The first 1,000. */
  missingTuples: Partial<Row<M>>[];
  violations: { row: number; constraint: string }[];
}

export interface Diagnosis<M extends Model> {
  /** The likeliest first, and at most 1,000. Those that share a cause explain the same rows. */
  suspects: { values: Partial<Row<M>>; failures: number; cause: number | null }[];
  /** Failing results that no suspect explains, counted from 0. */
  unexplained: number[];
  /** Rows to run next, which tell the suspects apart. */
  next: Row<M>[];
}

/** Each call runs to its end on the calling thread, and throws a {@link PairwiseError}. */
export interface Pairwise {
  /** The model's errors and warnings. It does not throw for them. */
  check(model: Model): Problem[];
  /**
   * The fewest rows that cover the model. `onProgress` is called ten times a second, and returns
   * `"stop"` to take the best complete suite so far.
   */
  generate<const M extends Model>(
    model: M,
    options?: Options & { onProgress?: (progress: Progress) => "stop" | void },
  ): Suite<M>;
  /** Judges rows from anywhere. */
  verify<const M extends Model>(model: M, rows: Rows<M>, options?: Order): Coverage<M>;
  /** For each row, the tuples that it and the rows before it cover. */
  curve<const M extends Model>(model: M, rows: Rows<M>, options?: Order): number[];
  /** A valid row with these values, or else the constraints that forbid them. */
  explain<const M extends Model>(
    model: M,
    values: NoInfer<Partial<Row<M>>>,
  ): { row: Row<M> | null; constraints: string[] };
  /** The combinations of values that explain the failures. */
  locate<const M extends Model>(
    model: M,
    results: readonly { row: NoInfer<Row<M>>; passed: boolean }[],
    options?: Order,
  ): Diagnosis<M>;
  /** The file that the command's `--format` would write. */
  write<const M extends Model>(model: M, rows: Rows<M>, format: Format): Uint8Array;
}

type Rows<M extends Model> = readonly NoInfer<Row<M>>[];
type Order = Pick<Options, "order">;

export class PairwiseError extends Error {
  override name = "PairwiseError";
  kind: Fault["kind"];
  /** Each fault with its place. */
  problems: Problem[];

  constructor({ kind, message, problems }: Fault) {
    super(message);
    this.kind = kind;
    this.problems = problems;
  }
}

/** Compiles the engine, which is inside this module: nothing is fetched. */
export async function load(): Promise<Pairwise> {
  return api(await startEngine());
}

function api(engine: Engine): Pairwise {
  function ask<O extends Protocol.Operation>(
    operation: O,
    request: Protocol.Requests[O],
    observer?: Observer,
  ): Protocol.Answers[O] {
    const reply = engine(operation, request, observer);
    if ("fault" in reply) throw new PairwiseError(reply.fault);
    return reply.value;
  }

  function open<M extends Model>(given: M) {
    const model = sourceOf(given);
    const { parameters } = "table" in model ? model.table : ask("check", { model });
    const names = parameters.map(({ name }) => name);
    return { model, spelling: new Spelling(given, names) };
  }

  return {
    check(model) {
      const reply = engine("check", { model: sourceOf(model) });
      return "fault" in reply ? reply.fault.problems : reply.value.warnings;
    },
    generate(model, { onProgress, ...options } = {}) {
      const observer = onProgress && ((progress: Progress) => onProgress(progress) === "stop");
      const suite = ask("generate", { model: sourceOf(model), options }, observer);
      return { ...suite, rows: suite.rows.map(new Spelling(model, suite.names).row) };
    },
    verify(given, rows, options = {}) {
      const { model, spelling } = open(given);
      const coverage = ask("verify", { model, options, rows: rows.map(spelling.line) });
      return { ...coverage, missingTuples: coverage.missingTuples.map(spelling.tuple) };
    },
    curve(given, rows, options = {}) {
      const { model, spelling } = open(given);
      return ask("curve", { model, options, rows: rows.map(spelling.line) });
    },
    explain(given, wanted) {
      const { model, spelling } = open(given);
      const values = Object.entries(wanted).map(([name, it]): Protocol.Named => [name, `${it}`]);
      const { row, constraints } = ask("explain", { model, values });
      return {
        row: row === null ? null : spelling.row(row),
        constraints: constraints.map(({ text }) => text),
      };
    },
    locate(given, results, options = {}) {
      const { model, spelling } = open(given);
      const { suspects, unexplained, next, unfit } = ask("locate", {
        model,
        options,
        results: results.map(({ row, passed }) => [spelling.line(row), passed]),
      });
      for (const [result, cause] of unfit) {
        throw new PairwiseError(plainFault("Suite", `row ${result + 1}: ${cause}`));
      }
      return {
        suspects: suspects.map((it) => ({ ...it, values: spelling.tuple(it.values) })),
        unexplained,
        next: next.map(spelling.row),
      };
    },
    write(given, rows, format) {
      const { model, spelling } = open(given);
      return ask("write", { model, format, rows: rows.map(spelling.line) });
    },
  };
}
