import type { Named, Pair } from "../../engine/protocol.js";
import { useAnswer } from "../jobs.js";
import { describeRule } from "../model/table.js";
import { Pending, Values } from "../widgets.js";
import { number } from "../words.js";
import type { Result } from "./use-search.js";

export function PairDetails(props: { result: Result; kept: number; pair: Pair; values: Named[] }) {
  const { result, kept, pair, values } = props;
  const verdict =
    typeof pair === "number"
      ? `is first in case ${number(pair + 1)}${pair < kept ? "" : ", past your budget"}.`
      : pair === "impossible"
        ? "is impossible, because of:"
        : "is allowed, but the model does not ask for it to be covered.";
  return (
    <>
      <p>
        <Values values={values} /> {verdict}
      </p>
      {pair === "impossible" && <Reasons model={result.model} values={values} />}
    </>
  );
}

function Reasons({ model, values }: { model: Result["model"]; values: Named[] }) {
  const answer = useAnswer("explain", () => ({ model, values }), [model, ...values.flat()]);
  if (!answer.isCurrent || !answer.value) return <Pending answer={answer} />;
  return (
    <ul>
      {answer.value.constraints.map(({ number, text }) => (
        <li>
          {"table" in model ? (
            `Rule ${number + 1}: ${describeRule(model.table, model.table.rules[number])}`
          ) : (
            <code>{text}</code>
          )}
        </li>
      ))}
    </ul>
  );
}
