import { useEffect, useState } from "preact/hooks";
import { counted, number } from "../words.js";
import type { Run } from "./use-search.js";

/** A quicker run shows nothing, so that typing does not flicker. */
const TICK_MILLISECONDS = 400;

export function RunBar({ run, onStop }: { run: Run; onStop: () => void }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((ticks) => ticks + 1), TICK_MILLISECONDS);
    return () => clearInterval(timer);
  }, []);
  const { progress, seconds, isStopping } = run;
  const elapsed = performance.now() - run.started;
  if (!seconds && elapsed < TICK_MILLISECONDS) return null;

  const doing = progress?.rows
    ? `Searching for fewer than ${counted(progress.rows, "case")}; ` +
      `the lower bound is ${number(progress.lowerBound)}`
    : "Building the test cases";
  const built = progress?.rows ? undefined : progress?.done || undefined;
  const share = seconds ? elapsed / 1000 / seconds : built;
  return (
    <div class="status run">
      <span>{isStopping ? "Finishing" : doing}</span>
      <span class="hint">
        {Math.floor(elapsed / 1000)}
        {seconds && ` of ${seconds}`} s
      </span>
      <button id="stop" onClick={onStop}>
        {isStopping ? "Stop now" : "Stop"}
      </button>
      {share === undefined ? (
        <progress key="unknown" aria-label="Progress" />
      ) : (
        <progress aria-label="Progress" value={share} />
      )}
    </div>
  );
}
