import { useContext } from "preact/hooks";
import type { Answers, Line } from "../../engine/protocol.js";
import { useAnswer } from "../jobs.js";
import { Notify } from "../notice.js";
import { Pending, Values } from "../widgets.js";
import { counted, number } from "../words.js";
import { Cases, useStart } from "./cases.js";
import type { Marks } from "./marks.js";
import type { Result } from "./use-search.js";

const MAX_LISTED = 25;

type Diagnosis = Answers["locate"];

/** Rows to run next. They hold still until the user asks for more, as a run may be under way. */
export interface Proposal {
  result: Result;
  rows: Line[];
}

export function Suspects(props: {
  result: Result;
  rows: Line[];
  marks: Marks;
  proposal: [Proposal | null, (proposal: Proposal | null) => void];
}) {
  const { result, rows, marks } = props;
  const { model, options, suite } = result;
  const notify = useContext(Notify);
  const answer = useAnswer("locate", () => ({ model, options, results: [...marks.verdicts] }), [
    result,
    marks.verdicts,
  ]);
  const [proposed, propose] = props.proposal;
  const diagnosis = answer.request?.model === model && answer.value;
  if (!diagnosis) return <Pending answer={answer} />;

  const unfit = new Set(diagnosis.unfit.map(([place]) => place));
  const results = answer.request!.results.filter((_, place) => !unfit.has(place));
  const failures = results.filter(([, passed]) => !passed).length;
  const own = new Set(suite.rows);
  const others = results.map(([row]) => row).filter((row) => !own.has(row));
  const extra = [...new Set([...(proposed?.result === result ? proposed.rows : []), ...others])];
  const isWaiting = extra.some((row) => !marks.verdicts.has(row));
  const clear = () => {
    const run = () => {
      marks.set([...marks.verdicts]);
      notify(null);
    };
    marks.set([]);
    propose(null);
    notify({ text: "The marks are cleared.", action: { label: "Undo", run } });
  };

  return (
    <div class="suspects" aria-busy={!answer.isCurrent}>
      <div class="toolbar">
        <p>
          {results.length === 0
            ? "Mark cases as passed or failed under Cases, and see here which values are to blame."
            : `${number(failures)} of ${counted(results.length, "marked case")} failed.`}
        </p>
        {failures > 0 && rows.some((row) => !marks.verdicts.has(row)) && (
          <button onClick={() => marks.passRest(rows)}>The other cases passed</button>
        )}
        {marks.verdicts.size > 0 && <button onClick={clear}>Clear the marks</button>}
      </div>
      {unfit.size > 0 && (
        <p class="warning">Left out, as not of this model: {counted(unfit.size, "marked case")}.</p>
      )}
      <Causes {...diagnosis} />
      {diagnosis.unexplained.length > 0 && (
        <p class="warning">
          No combination explains {counted(diagnosis.unexplained.length, "failure")}; the test may
          be flaky.
        </p>
      )}
      {extra.length > 0 && <FurtherCases names={suite.names} rows={extra} marks={marks} />}
      {failures > 0 && answer.isCurrent && diagnosis.next.length > 0 && !isWaiting && (
        <button onClick={() => propose({ result, rows: [...extra, ...diagnosis.next] })}>
          Add {counted(diagnosis.next.length, "case")} to narrow it down
        </button>
      )}
    </div>
  );
}

function FurtherCases(props: { names: string[]; rows: Line[]; marks: Marks }) {
  return (
    <div>
      <h3>Further cases</h3>
      <Cases {...props} top={useStart(props.rows.length)} prefix="F" />
    </div>
  );
}

function Causes({ suspects, suspectCount }: Diagnosis) {
  const causes = [...new Set(suspects.map(({ cause }) => cause))];
  return causes.map((cause) => {
    const own = suspects.filter((suspect) => suspect.cause === cause);
    // The engine lists only so many, and those that it leaves out come last.
    const unlisted = cause === causes.at(-1) ? suspectCount - suspects.length : 0;
    const more = Math.max(own.length - MAX_LISTED, 0) + unlisted;
    const title = `Cause ${cause! + 1}${own.length > 1 ? " is one of these" : ""}`;
    return (
      <details class="cause" open={cause !== null}>
        <summary>{cause === null ? "Less likely" : title}</summary>
        <ul>
          {own.slice(0, MAX_LISTED).map(({ values, failures }) => (
            <li>
              <Values values={values} /> <span class="hint">{counted(failures, "failure")}</span>
            </li>
          ))}
          {more > 0 && <li class="hint">and {number(more)} more</li>}
        </ul>
      </details>
    );
  });
}
