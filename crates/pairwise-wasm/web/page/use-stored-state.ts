import { useEffect, useRef, useState } from "preact/hooks";
import { BLANK, EXAMPLE, type State, type Update } from "./state.js";
import { restore, store } from "./storage.js";

const SAVE_MILLISECONDS = 300;

/** The state, saved as it changes, and the one that was last replaced. */
export function useStoredState() {
  const [state, setState] = useState(() => restore("current") ?? EXAMPLE);
  const [previous, setPrevious] = useState(() => restore("previous"));
  const [isSaved, setIsSaved] = useState(true);
  // Replies and window events come after the render that their handlers were made in.
  const latest = useRef(state);
  const set = (next: State) => setState((latest.current = next));
  // A tab that changes nothing must not write over the work of one that did.
  const saved = useRef(state);
  const save = () => {
    if (saved.current !== latest.current) setIsSaved(store("current", latest.current));
    saved.current = latest.current;
  };

  useEffect(() => {
    const timer = setTimeout(save, SAVE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [state]);
  useEffect(() => addEventListener("pagehide", save), []);

  const update: Update = (change) => set({ ...latest.current, ...change });
  const replace = (next: State) => {
    const old = latest.current;
    const isWorthKeeping = [BLANK, EXAMPLE, next].every(
      (other) => JSON.stringify(other) !== JSON.stringify(old),
    );
    if (isWorthKeeping) {
      store("previous", old);
      setPrevious(old);
    }
    set(next);
  };
  return { state, update, replace, previous, isSaved };
}
