// A state in the part of an address after `#`, which browsers send to no server.

import { BLANK, type State, parseState } from "./state.js";

const PREFIX = "#model=";
/** Twice the largest model, for JSON's escapes. */
const MAX_BYTES = 32 << 20;

/** The link holds only what is on show: not the other draft, nor any results. */
export async function makeLink(state: State): Promise<string> {
  const { entries, rules, text, isTextEdited, marks, found } = BLANK;
  const hidden = state.mode === "table" ? { text, isTextEdited } : { entries, rules };
  const json = new Blob([JSON.stringify({ ...state, ...hidden, marks, found })]);
  const packed = json.stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const safe = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return location.href.split("#")[0] + PREFIX + safe;
}

export function isLink(address: string): boolean {
  return /^\S*#model=\S*$/.test(address.trim());
}

export async function readLink(address: string): Promise<State> {
  let [size, json] = [0, ""];
  const limit = new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MAX_BYTES) output.error();
      else output.enqueue(chunk);
    },
  });
  try {
    const base64 = address.split(PREFIX)[1].replaceAll("-", "+").replaceAll("_", "/");
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    json = await new Response(unpacked.pipeThrough(limit)).text();
  } catch {
    throw new Error(size > MAX_BYTES ? "it is too large" : "it is cut short or damaged");
  }
  // Rows come only from the engine and marks from the user, never from whoever made the link.
  return { ...parseState(json), marks: [], found: null };
}
