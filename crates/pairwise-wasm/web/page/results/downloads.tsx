import { useContext, useRef } from "preact/hooks";
import type { Format, Line, Source } from "../../engine/protocol.js";
import { download } from "../files.js";
import { ask } from "../jobs.js";
import { Notify, failure } from "../notice.js";
import { Icon } from "../widgets.js";
import type { Marks } from "./marks.js";

const OTHERS: [Format, label: string, file: string][] = [
  ["csv", "CSV", "cases.csv"],
  ["tsv", "Tab-separated", "cases.tsv"],
  ["json", "JSON", "cases.json"],
  ["markdown", "Markdown", "cases.md"],
  ["github-matrix", "GitHub Actions matrix", "matrix.json"],
];

export function Downloads({ model, rows, marks }: { model: Source; rows: Line[]; marks: Marks }) {
  const notify = useContext(Notify);
  const menu = useRef<HTMLDetailsElement>(null);
  const close = () => {
    menu.current!.open = false;
  };
  const save = async (format: Format, file: string) => {
    const verdict = (row: Line) =>
      marks.verdicts.has(row) ? (marks.verdicts.get(row) ? "pass" : "fail") : "";
    const verdicts = format !== "github-matrix" && rows.some(verdict) ? rows.map(verdict) : [];
    try {
      const bytes = await ask("write", { model, rows, format, verdicts });
      // Without the mark, Excel reads a CSV file in the system's old code page.
      download(file, format === "csv" ? "\ufeff" : "", bytes);
    } catch (error) {
      notify(failure(`Cannot write ${file}`, error));
    }
  };
  return (
    <div class="downloads">
      <button class="primary" onClick={() => save("xlsx", "cases.xlsx")}>
        <Icon name="download" /> Download for Excel
      </button>
      <details
        ref={menu}
        class="menu"
        onKeyDown={(event) => event.key === "Escape" && close()}
        onFocusOut={(event) => menu.current!.contains(event.relatedTarget as Node) || close()}
      >
        <summary>Other formats</summary>
        <div tabIndex={-1}>
          {OTHERS.map(([format, label, file]) => (
            <button class="quiet" onClick={() => save(format, file).then(close)}>
              {label}
            </button>
          ))}
        </div>
      </details>
    </div>
  );
}
