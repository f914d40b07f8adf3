import { useState } from "preact/hooks";
import type { Line } from "../../engine/protocol.js";
import { Icon, Pager } from "../widgets.js";
import type { Marks } from "./marks.js";

/** No more is drawn at once, whatever the suite's size. */
const ROWS = 50;
const COLUMNS = 40;

type Start = [number, (start: number) => void];

/** Rows that can be marked. Each is known by its `prefix` and its number. */
export function Cases(props: {
  names: string[];
  rows: Line[];
  marks: Marks;
  top: Start;
  prefix?: string;
}) {
  const { names, rows, marks, prefix = "" } = props;
  const [top, setTop] = props.top;
  const [left, setLeft] = useStart(names.length);
  const shown = (cells: string[]) => cells.slice(left, left + COLUMNS);

  const toggle = (row: Line, name: string, passed: boolean) => (
    <button
      class={`square mark ${passed ? "pass" : "fail"}`}
      aria-label={`Case ${name} ${passed ? "passed" : "failed"}`}
      title={passed ? "Passed" : "Failed"}
      aria-pressed={marks.verdicts.get(row) === passed}
      onClick={() => marks.toggle(row, passed)}
    >
      <Icon name={passed ? "check" : "cross"} />
    </button>
  );
  return (
    <>
      <div class="pagers">
        <Pager noun="Cases" start={top} size={ROWS} total={rows.length} onMove={setTop} />
        <Pager
          noun="Parameters"
          start={left}
          size={COLUMNS}
          total={names.length}
          onMove={setLeft}
        />
      </div>
      <div class="scroller" tabIndex={0} role="group" aria-label="Table of cases">
        <table class="cases">
          <thead>
            <tr>
              <th scope="col">#</th>
              {shown(names).map((name) => (
                <th scope="col">{name}</th>
              ))}
              <th scope="col">Result</th>
            </tr>
          </thead>
          <tbody>
            {rows.slice(top, top + ROWS).map((row, at) => {
              const name = `${prefix}${top + at + 1}`;
              return (
                <tr class={marks.verdicts.get(row) === false ? "failed" : ""}>
                  <th scope="row">{name}</th>
                  {shown(row.split("\t")).map((value) => (
                    <td>{value}</td>
                  ))}
                  <td>
                    {toggle(row, name, true)}
                    {toggle(row, name, false)}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </>
  );
}

/** The start of a window, which goes back to 0 when there is no longer so much to show. */
export function useStart(total: number): Start {
  const [start, setStart] = useState(0);
  return [start < total ? start : 0, setStart];
}
