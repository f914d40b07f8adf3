import { useContext } from "preact/hooks";
import type { Problem } from "../../engine/protocol.js";
import { ask } from "../jobs.js";
import { Notify, failure } from "../notice.js";
import { BLANK, type State, type Update } from "../state.js";
import { Problems, Tabs } from "../widgets.js";
import { RuleEditor } from "./rule-editor.js";
import { Settings } from "./settings.js";
import { TableEditor } from "./table-editor.js";
import { type Draft, filledEntries, tableOf } from "./table.js";
import { TextEditor } from "./text-editor.js";

export interface EditorProps {
  state: State;
  edit: Update;
  /** Takes another model, and keeps this one to go back to. */
  replace: (state: State) => void;
  problems: Problem[];
}

export interface TableProps extends EditorProps {
  /** An edit that can be undone. */
  remove: (what: string, draft: Draft) => void;
}

export function ModelPane(props: EditorProps) {
  const { state, edit, problems } = props;
  const notify = useContext(Notify);

  const writeTable = async () => {
    const show = (text: string) =>
      edit({ mode: "text", text, isTextEdited: false, dialect: BLANK.dialect });
    try {
      show(filledEntries(state.entries).length ? await ask("pict", { table: tableOf(state) }) : "");
    } catch (error) {
      show("");
      notify(failure("The table cannot be written as text", error));
    }
  };
  const remove = (what: string, draft: Draft) => {
    const { entries, rules } = state;
    edit(draft);
    notify({
      text: `${what} is removed.`,
      action: { label: "Undo", run: () => edit({ entries, rules }) },
    });
  };
  const choose = (mode: State["mode"]) => {
    if (mode === state.mode) return;
    if (mode === "text" && !(state.isTextEdited && state.text.trim())) return writeTable();
    edit({ mode });
    if (state.isTextEdited && filledEntries(state.entries).length) {
      notify({ text: "The text has been edited, so it and the table are now separate models." });
    }
  };

  return (
    <section id="model" class="card" aria-labelledby="model-title">
      <div class="card-head">
        <h2 id="model-title">What to test</h2>
        <Tabs
          label="Editor"
          tabs={{ table: "Table", text: "Text" }}
          chosen={state.mode}
          onChoose={choose}
        />
      </div>
      <div role="tabpanel" aria-labelledby={`tab-${state.mode}`}>
        {state.mode === "text" ? (
          <TextEditor {...props} />
        ) : (
          <>
            <TableEditor {...props} remove={remove} />
            <RuleEditor {...props} remove={remove} />
            <Problems
              problems={problems.filter((it) => it.parameter === null && !it.rules.length)}
            />
          </>
        )}
      </div>
      <Settings state={state} edit={edit} />
    </section>
  );
}
