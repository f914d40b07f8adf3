import { useContext } from "preact/hooks";
import type { Problem } from "../../engine/protocol.js";
import { Notify } from "../notice.js";
import { type Entry, withText } from "../state.js";
import { IconButton, Problems } from "../widgets.js";
import { counted } from "../words.js";
import type { TableProps } from "./pane.js";
import {
  doubts,
  filledEntries,
  isModelText,
  joinValues,
  pastedEntries,
  retype,
  splice,
} from "./table.js";

const focus = (id: string) => document.getElementById(id)?.focus();

export function TableEditor({ state, edit, replace, remove, problems }: TableProps) {
  const notify = useContext(Notify);
  const filled = filledEntries(state.entries);
  // There is always a blank row to type in.
  const needsBlank = (filled.at(-1) ?? -1) === state.entries.length - 1;
  const entries = needsBlank ? [...state.entries, { name: "", values: "" }] : state.entries;

  const pasteName = (event: ClipboardEvent, at: number) => {
    const text = event.clipboardData!.getData("text");
    if (!/[\t\n]/.test(text.trim())) return;
    event.preventDefault();
    if (isModelText(text)) {
      replace(withText(text));
      return notify({ text: "That looks like a whole model, so it is in the Text tab." });
    }
    const free = filled.includes(at) ? state.entries.length : at;
    const place = (by: "row" | "column") => {
      const added = pastedEntries(text, by);
      edit(splice(state, free, added));
      return `Pasted ${counted(added.length, "parameter")}, one from each ${by}.`;
    };
    const run = () => notify({ text: place("column") });
    notify({ text: place("row"), action: { label: "Use columns instead", run } });
  };

  return (
    <div class="entries">
      <div class="entry labels" aria-hidden="true">
        <span>Parameter</span>
        <span>Values, separated by commas</span>
      </div>
      {entries.map((entry, at) => (
        <EntryRow
          at={at}
          entry={entry}
          isLast={at === entries.length - 1}
          problems={problems.filter((it) => it.parameter !== null && filled[it.parameter] === at)}
          onChange={(entry) => edit(retype(state, at, entry))}
          onRemove={() => remove(entry.name || "The row", splice(state, at, []))}
          onPasteName={(event) => pasteName(event, at)}
        />
      ))}
      <p class="hint">
        You can paste cells from a spreadsheet. Put a value with a comma in quotes: "1,000".
      </p>
    </div>
  );
}

function EntryRow(props: {
  at: number;
  entry: Entry;
  isLast: boolean;
  problems: Problem[];
  onChange: (entry: Entry) => void;
  onRemove: () => void;
  onPasteName: (event: ClipboardEvent) => void;
}) {
  const { at, entry, isLast, onChange } = props;
  const problems = [...props.problems, ...doubts(entry.values)];
  const field = (key: keyof Entry, next: string) => ({
    id: `${key}-${at}`,
    value: entry[key],
    spellcheck: false,
    autocomplete: "off",
    autocapitalize: "off" as const,
    "aria-describedby": `entry-problems-${at}`,
    "aria-invalid": problems.some((it) => it.isError),
    onInput: (event: { currentTarget: { value: string } }) =>
      onChange({ ...entry, [key]: event.currentTarget.value.replace(/[\t\n]/g, ", ") }),
    onKeyDown: (event: KeyboardEvent) => {
      // Enter also ends a word that is being composed, as in Japanese.
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      focus(next);
    },
  });
  const pasteValues = (event: ClipboardEvent) => {
    const cells = event
      .clipboardData!.getData("text")
      .trim()
      .split(/[\t\r\n]+/);
    if (cells.length < 2) return;
    event.preventDefault();
    const area = event.currentTarget as HTMLTextAreaElement;
    area.setRangeText(joinValues(cells), area.selectionStart, area.selectionEnd, "end");
    onChange({ ...entry, values: area.value });
  };
  return (
    <div class={entry.name && entry.values ? "entry" : "entry unfinished"}>
      <input
        {...field("name", `values-${at}`)}
        aria-label={`Name of parameter ${at + 1}`}
        placeholder={at === 0 ? "Browser" : isLast ? "Add one" : ""}
        onPaste={props.onPasteName}
      />
      <textarea
        {...field("values", `name-${at + 1}`)}
        rows={1}
        aria-label={`Values of parameter ${at + 1}`}
        placeholder={at === 0 ? "Chrome, Firefox, Safari" : ""}
        onPaste={pasteValues}
      />
      {!isLast && (
        // Tab goes on to the next name, as in a spreadsheet. By keyboard, one empties the row.
        <IconButton
          icon="cross"
          tabIndex={-1}
          label={`Remove parameter ${at + 1}`}
          onClick={props.onRemove}
        />
      )}
      <Problems id={`entry-problems-${at}`} problems={problems} />
    </div>
  );
}
