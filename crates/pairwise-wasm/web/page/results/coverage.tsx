import { useAnswer } from "../jobs.js";
import { NumberField, Pending } from "../widgets.js";
import { counted, number, percent } from "../words.js";
import { nounOf } from "./summary.js";
import type { Result } from "./use-search.js";

const MAX_POINTS = 500;

export function Coverage(props: { result: Result; kept: number; onKeep: (count: number) => void }) {
  const { result, kept, onKeep } = props;
  const { model, options, suite } = result;
  const answer = useAnswer("curve", () => ({ model, options, rows: suite.rows }), [result]);
  const curve = answer.isCurrent && answer.value;
  if (!curve) return <Pending answer={answer} />;

  const total = curve.length;
  const x = (count: number) => (100 * count) / total;
  const y = (count: number) => 100 - (100 * (curve[count - 1] ?? 0)) / (suite.covered || 1);
  const line = (end: number) => {
    const steps = Math.min(end, MAX_POINTS);
    const counts = Array.from({ length: steps }, (_, at) => Math.ceil(((at + 1) * end) / steps));
    return `M0 100${counts.map((count) => `L${x(count)} ${y(count)}`).join("")}`;
  };
  const share = percent(curve[kept - 1], suite.covered);
  return (
    <div class="coverage">
      <p>
        <strong>{share}</strong> of the {nounOf(result)}s are in the first {counted(kept, "case")}:{" "}
        {number(curve[kept - 1])} of {number(suite.covered)}.
      </p>
      <div class="chart" role="img" aria-label="Coverage against the number of cases">
        {[100, 75, 50, 25, 0].map((level) => (
          <span class="level" style={{ top: `${100 - level}%` }}>
            {level}%
          </span>
        ))}
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">
          <path class="grid" d="M0 0H100M0 25H100M0 50H100M0 75H100M0 100H100" />
          <path class="area" d={`${line(kept)}V100Z`} />
          <path class="rest" d={line(total)} />
          <path class="kept" d={line(kept)} />
        </svg>
        <i class="point" style={{ left: `${x(kept)}%`, top: `${y(kept)}%` }} />
      </div>
      <input
        type="range"
        aria-label="Budget"
        aria-valuetext={`${counted(kept, "case")}, ${share}`}
        min={0}
        max={total}
        value={kept}
        onInput={(event) => onKeep(Math.max(event.currentTarget.valueAsNumber, 1))}
      />
      <div class="axis">
        <span>0</span>
        <span>{counted(total, "case")}</span>
      </div>
      <label>
        Short of time? Keep the first
        <NumberField value={kept} min={1} max={total} onChange={onKeep} />
      </label>
      <p class="hint">
        The cases that add the most come first. Downloads hold those that you keep.
      </p>
    </div>
  );
}
