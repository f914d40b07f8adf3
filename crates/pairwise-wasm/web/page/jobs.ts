// Runs each request in a worker of its own, so that a slow one holds up nothing and can be ended.

import bytes from "built:wasm";
import script from "built:worker";
import { useEffect, useMemo, useState } from "preact/hooks";
import { plainFault } from "../engine/fault.js";
import type { Answers, Fault, Operation, Progress, Reply, Requests } from "../engine/protocol.js";
import type { Task } from "./worker.js";

/** Whether a search can be stopped with its best suite, and not just ended. */
export const CAN_STOP = "Suspending" in WebAssembly;

export interface Job {
  /** Asks a search for the best that it has. */
  stop(): void;
  /** Ends the job with no reply. */
  cancel(): void;
}

/** A worker keeps all the memory that it ever used, so few are kept. */
const MAX_IDLE = 2;
const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
const idle: Worker[] = [];

function spawn(): Worker {
  const worker = new Worker(address);
  worker.postMessage(bytes);
  return worker;
}

export function startJob<O extends Operation>(
  operation: O,
  request: Requests[O],
  onReply: (reply: Reply<O>) => void,
  onProgress?: (progress: Progress) => void,
): Job {
  const worker = idle.pop() ?? spawn();
  let isRunning = true;
  const end = (isReusable: boolean) => {
    if (!isRunning) return;
    isRunning = false;
    worker.onmessage = worker.onerror = null;
    if (isReusable && idle.length < MAX_IDLE) idle.push(worker);
    else worker.terminate();
  };
  worker.onmessage = ({ data }: MessageEvent<Reply<O> | { progress: Progress }>) => {
    if ("progress" in data) return onProgress?.(data.progress);
    end(!("fault" in data && data.fault.kind === "Crashed"));
    onReply(data);
  };
  worker.onerror = () => {
    end(false);
    onReply({ fault: plainFault("Crashed", "this browser could not start the engine") });
  };
  worker.postMessage({ operation, request } satisfies Task);
  return { stop: () => worker.postMessage("stop"), cancel: () => end(false) };
}

/** The answer, or an error with the fault's message. */
export function ask<O extends Operation>(operation: O, request: Requests[O]): Promise<Answers[O]> {
  return new Promise((resolve, reject) =>
    startJob(operation, request, (reply) =>
      "value" in reply ? resolve(reply.value) : reject(new Error(reply.fault.message)),
    ),
  );
}

export interface Answer<O extends Operation> {
  /** The last request that has been answered, with its `value` or its `fault`. */
  request?: Requests[O];
  value?: Answers[O];
  fault?: Fault;
  /** Whether that is the request of the present `inputs`. */
  isCurrent: boolean;
}

/** Asks again, after `delay` milliseconds, whenever the `inputs` change. */
export function useAnswer<O extends Operation>(
  operation: O,
  makeRequest: () => Requests[O],
  inputs: unknown[],
  delay = 0,
): Answer<O> {
  const request = useMemo(makeRequest, inputs);
  const [last, setLast] = useState<Omit<Answer<O>, "isCurrent">>({});
  useEffect(() => {
    let job: Job | undefined;
    const start = () => (job = startJob(operation, request, (it) => setLast({ request, ...it })));
    const timer = setTimeout(start, delay);
    return () => {
      clearTimeout(timer);
      job?.cancel();
    };
  }, [request]);
  return { ...last, isCurrent: last.request === request };
}
