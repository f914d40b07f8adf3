// Models and rows as callers write them, and as the engine reads them.

import type { Line, ModelText, Named, Source } from "../engine/protocol.js";

export type Value = string | number | boolean | bigint | null | undefined;

/** Names and values are taken as they stand. Rows hold the values themselves. */
export interface ModelData {
  parameters: Readonly<Record<string, readonly Value[]>>;
  /** In the language of PICT or ACTS. They see each value as `String` prints it. */
  constraints?: readonly string[];
}

export type Model = string | ModelText | ModelData;

/** A test case: each parameter's value. */
export type Row<M extends Model = string> = M extends ModelData
  ? { -readonly [Name in keyof M["parameters"]]: M["parameters"][Name][number] }
  : Record<string, string>;

function isData(model: Model): model is ModelData {
  return typeof model !== "string" && "parameters" in model;
}

export function sourceOf(model: Model): Source {
  if (!isData(model)) return { text: typeof model === "string" ? { text: model } : model };
  // A misspelt `constraints` would otherwise give rows that break them.
  const { parameters, constraints, ...others } = model;
  for (const key of Object.keys(others)) throw new TypeError(`a model has no field \`${key}\``);
  const spelt = Object.entries(parameters).map(([name, values]) => {
    if (!Array.isArray(values) || values.some((value) => Object(value) === value)) {
      throw new TypeError(`the values of \`${name}\` must be an array of primitives`);
    }
    const texts = values.map(String);
    if (new Set(texts).size < new Set(values).size) {
      throw new TypeError(`two values of \`${name}\` print alike`);
    }
    return { name, values: texts };
  });
  return { table: { parameters: spelt, rules: [], constraints } };
}

/** Turns a model's rows into the engine's text and back. */
export class Spelling<M extends Model> {
  private names: string[];
  private values = new Map<string, Map<string, Value>>();

  constructor(model: M, names: string[]) {
    this.names = names;
    for (const [name, values] of Object.entries(isData(model) ? model.parameters : {})) {
      this.values.set(name, new Map(values.map((value) => [String(value), value])));
    }
  }

  line = (row: Row<M>): Line => {
    const cell = (name: string) => {
      if (!Object.hasOwn(row, name)) throw new TypeError(`a row has no value for \`${name}\``);
      const text = String((row as Record<string, Value>)[name]);
      // The engine would read `3.1` as `3.10`, as it must for a spreadsheet.
      if (this.values.get(name)?.has(text) === false) {
        throw new TypeError(`\`${name}\` has no value \`${text}\``);
      }
      return text;
    };
    return this.names.map(cell).join("\t");
  };

  row = (line: Line): Row<M> =>
    this.tuple(line.split("\t").map((text, column) => [this.names[column], text])) as Row<M>;

  tuple = (texts: Named[]): Partial<Row<M>> => {
    const entries = texts.map(([name, text]) => {
      const values = this.values.get(name);
      return [name, values ? values.get(text) : text];
    });
    return Object.fromEntries(entries);
  };
}
