// The worker. It is sent the engine's bytes, and then one task at a time.
//
// A busy worker gets no messages, and a page opened from a folder may not share memory with it. So
// the engine is suspended at each report of progress, which lets a "stop" in. Browsers that cannot
// suspend WebAssembly run the search straight through.

import { type Exports, exportsOf, importsFor, put, take } from "../engine/exchange.js";
import { crash } from "../engine/fault.js";
import type { Operation, Progress, Requests } from "../engine/protocol.js";

export interface Task {
  operation: Operation;
  request: Requests[Operation];
}

const { Suspending, promising = (call: Function) => call } = WebAssembly as {
  Suspending?: new (call: Function) => Function;
  promising?: (call: Function) => Function;
};

let engine: Promise<Exports>;
let isStopped = false;

function report(progress: Progress) {
  postMessage({ progress });
  return Suspending && new Promise((resolve) => setTimeout(() => resolve(isStopped)));
}

async function run({ operation, request }: Task) {
  isStopped = false;
  const exports = await engine;
  put(exports, operation, request);
  return take(exports, operation, await promising(exports.call)());
}

onmessage = async ({ data }: MessageEvent<Uint8Array<ArrayBuffer> | Task | "stop">) => {
  if (data === "stop") {
    isStopped = true;
  } else if (data instanceof Uint8Array) {
    const imports = importsFor(report, Suspending && ((plain) => new Suspending(plain)));
    engine = WebAssembly.instantiate(data, imports).then(({ instance }) => exportsOf(instance));
  } else {
    postMessage(await run(data).catch((error) => ({ fault: crash(error) })));
  }
};
