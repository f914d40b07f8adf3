// Carries messages in and out of the WebAssembly module. `src/abi.rs` is its other side.

import type { Operation, Progress, Reply, Requests } from "./protocol.js";

const NEWLINE = 10;

export interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  /** Answers what `put` left, and returns the length for `take`. */
  call(): number;
}

export function exportsOf(instance: WebAssembly.Instance): Exports {
  return instance.exports as unknown as Exports;
}

/** The module's imports. `observer` is called ten times a second in a search, and says "stop". */
export function importsFor<Stop>(
  observer: (progress: Progress) => Stop,
  wrap = (plain: (...numbers: number[]) => Stop): Function => plain,
): WebAssembly.Imports {
  const progress = (done: number, rows: number, lowerBound: number) =>
    observer({ done, rows: rows || null, lowerBound });
  return { host: { milliseconds: () => performance.now(), progress: wrap(progress) } };
}

export function put<O extends Operation>(exports: Exports, operation: O, request: Requests[O]) {
  const { file = [], ...fields } = request as { file?: Uint8Array };
  const line = new TextEncoder().encode(JSON.stringify({ [operation]: fields }) + "\n");
  const message = buffer(exports, line.length + file.length);
  message.set(line);
  message.set(file, line.length);
}

export function take<O extends Operation>(
  exports: Exports,
  operation: O,
  length: number,
): Reply<O> {
  const answer = buffer(exports, length);
  const end = answer.indexOf(NEWLINE);
  const reply = JSON.parse(new TextDecoder().decode(answer.subarray(0, end)));
  if (operation === "write" && "value" in reply) reply.value = answer.slice(end + 1);
  return reply;
}

function buffer({ memory, reserve }: Exports, length: number): Uint8Array {
  // Addresses past 2 GiB come back negative. Memory may grow, so it is looked up afterwards.
  const address = reserve(length) >>> 0;
  return new Uint8Array(memory.buffer, address, length);
}
