import { Icon } from "../widgets.js";
import { counted, number } from "../words.js";
import type { Result } from "./use-search.js";

/** What the suite covers. With sub-models or the like, that is not simply all pairs. */
export function nounOf({ options, parameters, suite }: Result): string {
  const order = options.order ?? Math.min(parameters.length, 2);
  // By length, the tuples of the parameters so far.
  let tuples = [1, 0, 0, 0];
  for (const { values } of parameters) {
    tuples = tuples.map((count, length) => count + (tuples[length - 1] ?? 0) * values.length);
  }
  const isPlain = tuples[order] === suite.covered + suite.impossible;
  return isPlain ? ["value", "pair", "triple"][order - 1] : "required combination";
}

export function Summary(props: {
  result: Result;
  kept: number;
  onKeepAll: () => void;
  onSearch?: () => void;
}) {
  const { result, kept, onSearch } = props;
  const { rows, covered, impossible, lowerBound, optimal } = result.suite;
  const noun = nounOf(result);
  const search = () => {
    onSearch!();
    setTimeout(() => document.getElementById("stop")?.focus());
  };
  return (
    <div class="summary">
      <div aria-live="polite">
        <h2>
          {kept < rows.length && `${number(kept)} of `}
          {counted(rows.length, "test case")}
        </h2>
        {kept < rows.length ? (
          <p class="warning">
            Your budget leaves some {noun}s out.{" "}
            <button class="link" onClick={props.onKeepAll}>
              Keep all cases
            </button>
          </p>
        ) : (
          <p>
            All {counted(covered, noun)} covered
            {impossible > 0 && `; ${number(impossible)} more cannot happen`}
          </p>
        )}
      </div>
      {optimal ? (
        <p class="bound proved">
          <Icon name="check" /> Lower bound {number(lowerBound)}: no complete suite is smaller
        </p>
      ) : (
        <p class="bound">
          Lower bound {number(lowerBound)}, which may be out of reach.{" "}
          <button class="link" disabled={!onSearch} onClick={search}>
            Search for fewer
          </button>
        </p>
      )}
    </div>
  );
}
