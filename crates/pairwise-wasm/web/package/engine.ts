import bytes from "built:wasm";
import { type Exports, exportsOf, importsFor, put, take } from "../engine/exchange.js";
import { crash } from "../engine/fault.js";
import type { Operation, Progress, Reply, Requests } from "../engine/protocol.js";

/** Returns true to stop the search. */
export type Observer = (progress: Progress) => boolean;

export type Engine = <O extends Operation>(
  operation: O,
  request: Requests[O],
  observer?: Observer,
) => Reply<O>;

/** The engine, on this thread. An observer may throw, or call the engine itself. */
export async function startEngine(): Promise<Engine> {
  const observers: (Observer | undefined)[] = [];
  const imports = importsFor((progress) => observers.at(-1)?.(progress) ?? false);
  const { module, instance } = await WebAssembly.instantiate(bytes, imports);
  const idle: Exports[] = [exportsOf(instance)];

  return (operation, request, observer) => {
    const exports = idle.pop() ?? exportsOf(new WebAssembly.Instance(module, imports));
    observers.push(observer);
    try {
      put(exports, operation, request);
      const reply = take(exports, operation, exports.call());
      idle.push(exports);
      return reply;
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) return { fault: crash(error) };
      throw error;
    } finally {
      observers.pop();
    }
  };
}
