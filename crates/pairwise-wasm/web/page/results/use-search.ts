// Keeps a suite in step with the model, and runs the longer search for fewer rows.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { plainFault } from "../../engine/fault.js";
import type * as Protocol from "../../engine/protocol.js";
import type { Fault, Options, Parameter, Progress, Source } from "../../engine/protocol.js";
import { type Answer, CAN_STOP, type Job, startJob } from "../jobs.js";
import type { State, Update } from "../state.js";

/** A suite with what it was made from, which may no longer be what the editor shows. */
export interface Result {
  model: Source;
  options: Options;
  parameters: Parameter[];
  suite: Protocol.Suite;
}

export interface Run {
  /** The time limit, if this is the search for fewer rows. */
  seconds?: number;
  started: number;
  progress?: Progress;
  isStopping?: boolean;
}

export interface Search {
  result: Result | null;
  /** Whether the result is of the model in the editor. */
  isCurrent: boolean;
  run: Run | null;
  fault: Fault | null;
  /** With `seconds`, it searches that long for fewer rows than the result has. */
  start(seconds?: number): void;
  /** Takes the best suite so far. A second call gives that up too. */
  stop(): void;
}

export function useSearch(
  model: Source,
  check: Answer<"check">,
  { order, seed, found }: State,
  update: Update,
): Search {
  const options = useMemo(() => ({ order: order ?? undefined, seed }), [order, seed]);
  const parameters = check.isCurrent ? check.value?.parameters : undefined;
  const [result, setResult] = useState<Result | null>(null);
  const [run, setRun] = useState<Run | null>(null);
  const [fault, setFault] = useState<Fault | null>(null);
  const job = useRef<Job | null>(null);
  const isStopped = useRef(false);
  const request = () => JSON.stringify({ model, options });

  const start = (seconds?: number) => {
    if (!parameters) return;
    const effort = seconds ? "best" : "default";
    const started = performance.now();
    const onReply = (reply: Protocol.Reply<"generate">) => {
      setRun(null);
      if ("fault" in reply) return setFault(reply.fault);
      const suite = seconds ? better(result!.suite, reply.value) : reply.value;
      setResult({ model, options, parameters, suite });
      if (seconds || isStopped.current) update({ found: { request: request(), suite } });
    };
    isStopped.current = false;
    setFault(null);
    setRun({ seconds, started });
    job.current = startJob(
      "generate",
      { model, options: { ...options, effort, seconds } },
      onReply,
      (progress) => setRun({ seconds, started, progress, isStopping: isStopped.current }),
    );
  };

  const stop = () => {
    if (isStopped.current || !CAN_STOP) {
      job.current!.cancel();
      setRun(null);
      setFault(plainFault("Interrupted", "stopped before any suite was complete"));
    } else {
      isStopped.current = true;
      job.current!.stop();
      setRun({ ...run!, isStopping: true });
    }
  };

  useEffect(() => {
    setRun(null);
    setFault(null);
    if (parameters && found && found.request === request()) {
      setResult({ model, options, parameters, suite: found.suite });
    } else {
      start();
    }
    return () => job.current?.cancel();
  }, [parameters, options]);

  const isCurrent = result?.model === model && result.options === options;
  return { result, isCurrent, run, fault, start, stop };
}

/** On a tie the old rows stay, since some may have been run already. */
function better(old: Protocol.Suite, other: Protocol.Suite): Protocol.Suite {
  const suite = other.rows.length < old.rows.length ? other : old;
  const lowerBound = Math.max(old.lowerBound, other.lowerBound);
  return { ...suite, lowerBound, optimal: suite.rows.length === lowerBound };
}
