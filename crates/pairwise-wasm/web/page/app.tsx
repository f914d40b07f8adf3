import { useEffect, useMemo, useState } from "preact/hooks";
import type { Source } from "../engine/protocol.js";
import { readModel } from "./files.js";
import { Header } from "./header.js";
import { useAnswer } from "./jobs.js";
import { isLink, readLink } from "./link.js";
import { ModelPane } from "./model/pane.js";
import { tableOf } from "./model/table.js";
import { type Notice, NoticeBar, Notify, failure } from "./notice.js";
import { ResultsPane } from "./results/pane.js";
import { useSearch } from "./results/use-search.js";
import { type Update, withText } from "./state.js";
import { useStoredState } from "./use-stored-state.js";

const TYPING_MILLISECONDS = 150;

export function App() {
  const { state, update, replace, previous, isSaved } = useStoredState();
  const [notice, notify] = useState<Notice | null>(null);

  const { mode, entries, rules, text, dialect } = state;
  const model = useMemo(
    (): Source => (mode === "text" ? { text: { ...dialect, text } } : { table: tableOf(state) }),
    [mode, entries, rules, text, dialect],
  );
  const check = useAnswer("check", () => ({ model }), [model], TYPING_MILLISECONDS);
  const search = useSearch(model, check, state, update);
  const isBlank = "text" in model ? !text.trim() : model.table.parameters.length === 0;
  // The last problems stay while one types, but those of the other editor have no place in this one.
  const isChecked = !isBlank && check.request && mode in check.request.model;
  const problems = (isChecked && (check.fault?.problems ?? check.value?.warnings)) || [];

  const edit: Update = (change) => {
    // A budget chosen for other rows would cut the new suite short, and an Undo would undo this too.
    update({ ...change, budget: null });
    notify(null);
  };
  const openFile = (file: File) =>
    readModel(file).then(
      (text) => {
        replace(withText(text));
        notify({ text: `Opened ${file.name}.` });
      },
      (error) => notify(failure(`Cannot open ${file.name}`, error)),
    );
  const openLink = (address: string) =>
    readLink(address).then(
      (shared) => {
        replace(shared);
        notify({ text: "Opened the model in the link." });
      },
      (error) => notify(failure("Cannot open the link", error)),
    );
  useEffect(() => listen(openFile, openLink), []);

  return (
    <Notify.Provider value={notify}>
      <Header state={state} previous={previous} replace={replace} openFile={openFile} />
      {!isSaved && (
        <p class="banner warning" role="alert">
          This browser cannot store this model, so a reload would lose your changes.
        </p>
      )}
      <main>
        <ModelPane state={state} edit={edit} replace={replace} problems={problems} />
        <ResultsPane
          state={state}
          update={update}
          search={search}
          obstacle={isBlank ? "blank" : check.fault ? "errors" : check.isCurrent ? null : "reading"}
        />
      </main>
      <NoticeBar notice={notice} onClose={() => notify(null)} />
    </Notify.Provider>
  );
}

/** Takes a link from the address or the clipboard, and a file dropped anywhere on the page. */
function listen(openFile: (file: File) => void, openLink: (address: string) => void) {
  const followAddress = () => {
    if (!isLink(location.hash)) return;
    openLink(location.hash);
    // A reload must bring back the user's edits, and not the link's model.
    history.replaceState(null, "", location.href.split("#")[0]);
  };
  followAddress();
  addEventListener("hashchange", followAddress);
  addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (!isLink(pasted)) return;
    event.preventDefault();
    openLink(pasted.trim());
  });
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    openFile(file);
  });
}
