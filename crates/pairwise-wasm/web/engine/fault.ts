import type { Fault } from "./protocol.js";

/** A fault with no place. */
export function plainFault(kind: Fault["kind"], message: string): Fault {
  const problem = { isError: true, message, help: [], places: [], parameter: null, rules: [] };
  return { kind, message, problems: [problem] };
}

/** What the module threw. Its instance is then in any state, and must not be used again. */
export function crash(error: unknown): Fault {
  return plainFault("Crashed", `the engine failed, perhaps for lack of memory (${error})`);
}
