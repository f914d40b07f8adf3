// Keeps the state in the browser. Each tab has a copy of its own, so that a reload never brings up
// another tab's model, and a new tab opens the one that was changed last.

import { type State, VERSION, parseState } from "./state.js";

/** `previous` is what New, Example, Open or a link replaced. */
type Slot = "current" | "previous";

const STORES = ["sessionStorage", "localStorage"] as const;
const key = (slot: Slot) => `pairwise-${VERSION}-${slot}`;

export function restore(slot: Slot): State | null {
  for (const store of STORES) {
    try {
      const json = window[store].getItem(key(slot));
      if (json !== null) return parseState(json);
    } catch {
      // The browser forbids this store, or another program wrote to it.
    }
  }
  return null;
}

/** Whether it was stored: a browser may forbid that, and has room for about 5 MB. */
export function store(slot: Slot, state: State): boolean {
  try {
    const json = JSON.stringify(state);
    for (const store of STORES) window[store].setItem(key(slot), json);
    return true;
  } catch {
    return false;
  }
}
