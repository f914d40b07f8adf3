import type { Fault, Problem } from "./protocol.js";

/** An error with no place. */
export function plainProblem(message: string): Problem {
  return { isError: true, message, help: [], places: [], parameter: null, rules: [] };
}

export function plainFault(kind: Fault["kind"], message: string): Fault {
  return { kind, message, problems: [plainProblem(message)] };
}

/** What the module threw. Its instance is then in any state, and must not be used again. */
export function crash(error: unknown): Fault {
  return plainFault("Crashed", `the engine failed, perhaps for lack of memory (${error})`);
}
