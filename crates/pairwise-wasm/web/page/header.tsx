import { useContext, useRef } from "preact/hooks";
import { makeLink } from "./link.js";
import { Notify } from "./notice.js";
import { BLANK, EXAMPLE, type State } from "./state.js";

/** Chromium opens no longer address. */
const MAX_LINK_LENGTH = 2 << 20;

export function Header(props: {
  state: State;
  previous: State | null;
  replace: (state: State) => void;
  openFile: (file: File) => void;
}) {
  const { state, previous, openFile } = props;
  const notify = useContext(Notify);
  const picker = useRef<HTMLInputElement>(null);

  const replace = (next: State) => {
    props.replace(next);
    notify(null);
  };
  const startAfresh = () => {
    replace({ ...BLANK, mode: state.mode });
    setTimeout(() => document.querySelector<HTMLElement>("#model :is(input, textarea)")?.focus());
  };
  const share = async () => {
    const link = await makeLink(state);
    if (link.length > MAX_LINK_LENGTH) {
      return notify({ text: "This model is too large for a link. Send its file.", isError: true });
    }
    const copied = navigator.clipboard?.writeText(link).then(() => "Link copied.");
    const first = (await copied?.catch(() => null)) ?? "Copy this link.";
    const second =
      location.protocol === "file:"
        ? "Others can paste it into their own copy of this page."
        : "The model is inside it; nothing is uploaded.";
    notify({ text: `${first} ${second}`, link });
  };

  return (
    <header>
      <svg class="logo" viewBox="0 0 7 7" aria-hidden="true">
        <path d="M0 0h3v3H0zM0 4h3v3H0zM4 4h3v3H4z" />
      </svg>
      <h1>pairwise</h1>
      <p>Test every pair of settings in a few cases. Nothing leaves this browser.</p>
      <nav aria-label="Model">
        {previous && (
          <button class="quiet" onClick={() => replace(previous)}>
            Previous model
          </button>
        )}
        <button onClick={startAfresh}>New</button>
        <button onClick={() => replace(EXAMPLE)}>Example</button>
        <button onClick={() => picker.current!.click()}>Open…</button>
        <button onClick={share}>Share</button>
        <input
          ref={picker}
          type="file"
          hidden
          onChange={({ currentTarget: input }) => {
            if (input.files?.[0]) openFile(input.files[0]);
            input.value = "";
          }}
        />
      </nav>
    </header>
  );
}
