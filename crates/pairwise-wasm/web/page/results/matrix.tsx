// Every value against every other, through a window that moves over a large model.

import { useMemo, useState } from "preact/hooks";
import type { Cell, Named, Pair, Parameter } from "../../engine/protocol.js";
import { useAnswer } from "../jobs.js";
import { Pager, Pending } from "../widgets.js";
import { useStart } from "./cases.js";
import { PairDetails } from "./pair-details.js";
import type { Result } from "./use-search.js";

const WINDOW = 24;
const STEPS: Record<string, number[]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

export function Matrix({ result, kept }: { result: Result; kept: number }) {
  const { model, parameters, suite } = result;
  const cells = useMemo(
    () => parameters.flatMap(({ values }, at) => values.map((_, value): Cell => [at, value])),
    [parameters],
  );
  const [top, setTop] = useStart(cells.length);
  const [left, setLeft] = useStart(cells.length);
  const answer = useAnswer(
    "pairs",
    () => ({
      model,
      rows: suite.rows,
      down: cells.slice(top, top + WINDOW),
      across: cells.slice(left, left + WINDOW),
    }),
    [result, top, left],
  );
  const axis = (noun: string, start: number, onMove: (start: number) => void) => (
    <div class="pagers window">
      <Pager noun={noun} start={start} size={WINDOW} total={cells.length} onMove={onMove} />
      <select
        aria-label={`First parameter of the ${noun.toLowerCase()}`}
        value={cells[start][0]}
        onChange={({ currentTarget: { value } }) =>
          onMove(cells.findIndex(([at]) => at === +value))
        }
      >
        {parameters.map(({ name }, at) => (
          <option value={at}>{name}</option>
        ))}
      </select>
    </div>
  );
  return (
    <>
      {cells.length > WINDOW && [axis("Rows", top, setTop), axis("Columns", left, setLeft)]}
      {answer.value && answer.request?.rows === suite.rows ? (
        <Grid result={result} kept={kept} pairs={answer.value} {...answer.request} />
      ) : (
        <Pending answer={answer} />
      )}
    </>
  );
}

function Grid(props: {
  result: Result;
  kept: number;
  pairs: Pair[];
  down: Cell[];
  across: Cell[];
}) {
  const { result, kept, pairs, down, across } = props;
  const { parameters } = result;
  const [picked, pick] = useState<number | null>(null);
  const first = pairs.includes("impossible") ? pairs.indexOf("impossible") : 0;
  const chosen = picked !== null && picked < pairs.length ? picked : first;
  const width = across.length;

  const named = ([at, value]: Cell): Named => [parameters[at].name, parameters[at].values[value]];
  const valuesAt = (place: number) => [down[Math.floor(place / width)], across[place % width]];
  const kind = (pair: Pair) =>
    typeof pair !== "number" ? pair : pair < kept ? "covered" : "absent";
  const onKeyDown = (event: KeyboardEvent) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    const [rows, columns] = STEPS[event.key];
    const column = (chosen % width) + columns;
    if (column < 0 || column >= width) return;
    document.getElementById(`pair-${chosen + rows * width + columns}`)?.focus();
  };
  const square = (place: number, cell: Cell) => {
    const values = valuesAt(place).map((it) => named(it).join(" "));
    const pair = pairs[place];
    const status = typeof pair === "number" ? `${kind(pair)}, case ${pair + 1}` : pair;
    const label = pair === "none" ? "One parameter" : `${values.join(" with ")}: ${status}`;
    return (
      <td
        id={`pair-${place}`}
        class={`${kind(pair)} ${cell[1] === 0 ? "first" : ""}`}
        tabIndex={place === chosen ? 0 : -1}
        aria-selected={place === chosen}
        aria-label={label}
        title={label}
        onFocus={() => pick(place)}
      >
        {pair === "impossible" ? "×" : typeof pair === "number" && pair < 999 && pair + 1}
      </td>
    );
  };
  const heading = (cells: Cell[], place: number, span: "colSpan" | "rowSpan") => {
    const count = runFrom(cells, place);
    return count > 0 && <Name parameter={parameters[cells[place][0]]} {...{ [span]: count }} />;
  };

  return (
    <>
      <div class="pair-details" aria-live="polite">
        {pairs[chosen] === "none" ? (
          <p class="hint">Choose a square to see where its pair is covered, or why it cannot be.</p>
        ) : (
          <PairDetails {...props} pair={pairs[chosen]} values={valuesAt(chosen).map(named)} />
        )}
      </div>
      <div class="scroller">
        <table class="matrix" role="grid" aria-label="Pairs of values" onKeyDown={onKeyDown}>
          <thead>
            <tr>
              <td colSpan={2} rowSpan={2} />
              {across.map((_, place) => heading(across, place, "colSpan"))}
            </tr>
            <tr class="upright">
              {across.map((cell) => (
                <th class={cell[1] === 0 ? "first" : ""}>
                  <span class={named(cell)[1].length < 3 ? "short" : ""}>{named(cell)[1]}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {down.map((cell, row) => (
              <tr class={cell[1] === 0 ? "first" : ""}>
                {heading(down, row, "rowSpan")}
                <th>
                  <span>{named(cell)[1]}</span>
                </th>
                {across.map((other, column) => square(row * width + column, other))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="legend">
        <span class="covered">Covered, first by this case</span>
        <span class="impossible">Impossible</span>
        {pairs.some((pair) => kind(pair) === "absent") && <span class="absent">Not covered</span>}
      </p>
    </>
  );
}

function Name({ parameter, ...span }: { parameter: Parameter }) {
  return (
    <th class="name" title={parameter.name} {...span}>
      <span>{parameter.name}</span>
    </th>
  );
}

/** How many of the cells are of the parameter that starts at `place`; 0 if none starts there. */
function runFrom(cells: Cell[], place: number): number {
  const isOwn = ([parameter]: Cell) => parameter === cells[place][0];
  return cells.findIndex(isOwn) === place ? cells.filter(isOwn).length : 0;
}
