import { Icon } from "../widgets.js";
import { counted, number, tupleNoun } from "../words.js";
import type { Result } from "./use-search.js";

export function nounOf({ options, parameters }: Result): string {
  return tupleNoun(options.order ?? Math.min(parameters.length, 2));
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
            All {counted(covered, `possible ${noun}`)} covered
            {impossible > 0 && `; ${number(impossible)} impossible`}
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
