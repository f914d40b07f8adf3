import { useMemo, useState } from "preact/hooks";
import type { State, Update } from "../state.js";
import { Problems, Tabs } from "../widgets.js";
import { Cases, useStart } from "./cases.js";
import { Coverage } from "./coverage.js";
import { Downloads } from "./downloads.js";
import { useMarks } from "./marks.js";
import { Matrix } from "./matrix.js";
import { RunBar } from "./run-bar.js";
import { Summary } from "./summary.js";
import { type Proposal, Suspects } from "./suspects.js";
import type { Result, Search } from "./use-search.js";

interface Props {
  state: State;
  update: Update;
  search: Search;
}

const OBSTACLES = {
  blank: "Enter a few parameters with their values, and the test cases appear here.",
  reading: "Reading the model…",
  errors: "The test cases will follow when the model has no errors.",
};

export function ResultsPane(props: Props & { obstacle: keyof typeof OBSTACLES | null }) {
  const { search, obstacle } = props;
  const { result, run, fault, isCurrent } = search;
  return (
    <section id="results" class="card" aria-label="Test cases" aria-busy={run !== null}>
      {run && <RunBar run={run} onStop={search.stop} />}
      {obstacle && <p class="status obstacle">{OBSTACLES[obstacle]}</p>}
      {fault && !(isCurrent && fault.kind === "Interrupted") && (
        <div class="status">
          <Problems problems={fault.problems} />
          {fault.kind === "Interrupted" && (
            <button onClick={() => search.start()}>Try again</button>
          )}
        </div>
      )}
      {result && obstacle !== "blank" && (
        // Rows of an earlier model stay in view while one types, but must not be used.
        <div class={isCurrent ? "result" : "result stale"} inert={!isCurrent}>
          <ResultView {...props} result={result} />
        </div>
      )}
    </section>
  );
}

function ResultView({ state, update, search, result }: Props & { result: Result }) {
  const [tab, setTab] = useState<keyof typeof tabs>("cases");
  const { suite } = result;
  const marks = useMarks(state, update, suite.names);
  const rows = useMemo(() => suite.rows.slice(0, state.budget ?? undefined), [suite, state.budget]);
  // These two outlast a look at another tab.
  const top = useStart(rows.length);
  const proposal = useState<Proposal | null>(null);
  const setBudget = (count: number) => update({ budget: count < suite.rows.length ? count : null });
  const hasFailures = [...marks.verdicts.values()].includes(false);
  const tabs = {
    cases: "Cases",
    coverage: "Coverage",
    pairs: "Pairs",
    suspects: <>Suspects{hasFailures && <i class="dot" />}</>,
  };
  return (
    <>
      <div class="overview">
        <Summary
          result={result}
          kept={rows.length}
          onKeepAll={() => update({ budget: null })}
          onSearch={search.run ? undefined : () => search.start(state.seconds)}
        />
        <Downloads model={result.model} rows={rows} marks={marks} />
      </div>
      <Tabs label="Results" tabs={tabs} chosen={tab} onChoose={setTab} />
      <div class="panel" role="tabpanel" aria-labelledby={`tab-${tab}`}>
        {tab === "cases" && <Cases names={suite.names} rows={rows} marks={marks} top={top} />}
        {tab === "coverage" && <Coverage result={result} kept={rows.length} onKeep={setBudget} />}
        {tab === "pairs" && <Matrix result={result} kept={rows.length} />}
        {tab === "suspects" && (
          <Suspects result={result} rows={rows} marks={marks} proposal={proposal} />
        )}
      </div>
    </>
  );
}
