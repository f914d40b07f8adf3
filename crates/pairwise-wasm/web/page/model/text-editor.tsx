// A plain text area, over a backdrop that has the line numbers and underlines. The backdrop holds
// only the lines in view, so its cost does not grow with the model.

import { useMemo, useRef, useState } from "preact/hooks";
import type { Problem } from "../../engine/protocol.js";
import { download } from "../files.js";
import { Problems } from "../widgets.js";
import type { EditorProps } from "./pane.js";

/** As in model.css. */
const LINE_PIXELS = 22;
const LINES_DRAWN = 120;

const PLACEHOLDER = `Browser: Chrome, Firefox, Safari
System: Windows, macOS

IF [Browser] = "Safari" THEN [System] = "macOS";`;

export function TextEditor({ state: { text }, edit, problems }: EditorProps) {
  const area = useRef<HTMLTextAreaElement>(null);
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const lines = useMemo(() => text.split("\n"), [text]);
  const first = Math.max(Math.floor(scroll.top / LINE_PIXELS), 0);

  const show = ({ start, end }: Problem["places"][number]) => {
    area.current!.focus();
    area.current!.setSelectionRange(start.offset, end.offset);
    area.current!.scrollTop = (start.line - 3) * LINE_PIXELS;
  };
  const placeLinks = ({ places }: Problem) =>
    places.slice(0, 8).map((place) => (
      <button class="place" title={place.label} onClick={() => show(place)}>
        Line {place.start.line + 1}:{place.start.column + 1}
      </button>
    ));

  return (
    <div class="text-editor">
      <div class="code">
        <div class="backdrop" aria-hidden="true">
          <div style={{ translate: `0 ${first * LINE_PIXELS - scroll.top}px` }}>
            {lines.slice(first, first + LINES_DRAWN).map((line, at) => (
              <Line text={line} index={first + at} left={scroll.left} problems={problems} />
            ))}
          </div>
        </div>
        <textarea
          ref={area}
          aria-label="Model text"
          aria-describedby="text-problems"
          aria-invalid={problems.some((problem) => problem.isError)}
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          placeholder={PLACEHOLDER}
          value={text}
          onInput={(event) => edit({ text: event.currentTarget.value, isTextEdited: true })}
          onScroll={({ currentTarget: it }) =>
            setScroll({ top: it.scrollTop, left: it.scrollLeft })
          }
        />
      </div>
      <Problems id="text-problems" problems={problems} lead={placeLinks} />
      <div class="text-foot">
        <p class="hint">PICT, ACTS, CTWedge, UVL, FeatureIDE or DIMACS.</p>
        <button onClick={() => download("model.txt", text)}>Save the text</button>
      </div>
    </div>
  );
}

function Line(props: { text: string; index: number; left: number; problems: Problem[] }) {
  const { text, index, left } = props;
  const marks = props.problems.flatMap(({ places, isError }) =>
    places
      .filter(({ start, end }) => start.line <= index && index <= end.line)
      .map(({ start, end }) => ({
        from: start.line === index ? start.column : 0,
        to: end.line === index ? end.column : text.length,
        severity: isError ? "error" : "warning",
      })),
  );
  return (
    <div class="line">
      {marks.map(({ from, to, severity }) => (
        <span class="marked" style={{ translate: `${-left}px` }}>
          {text.slice(0, from)}
          <mark class={severity}>{text.slice(from, to) || " "}</mark>
        </span>
      ))}
      <span class={`number ${marks[0]?.severity ?? ""}`}>{index + 1}</span>
    </div>
  );
}
