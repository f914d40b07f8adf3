import { createContext } from "preact";
import { useEffect } from "preact/hooks";
import { IconButton } from "./widgets.js";

const READING_MILLISECONDS = 6000;

/** What came of the last thing that the user did. */
export interface Notice {
  text: string;
  isError?: boolean;
  /** An address to copy. */
  link?: string;
  action?: { label: string; run: () => void };
}

export const Notify = createContext<(notice: Notice | null) => void>(() => {});

export function failure(what: string, error: unknown): Notice {
  return { text: `${what}: ${(error as Error).message}.`, isError: true };
}

export function NoticeBar({ notice, onClose }: { notice: Notice | null; onClose: () => void }) {
  useEffect(() => {
    if (!notice || notice.isError || notice.link || notice.action) return;
    const timer = setTimeout(onClose, READING_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div role="status">
      {notice && (
        <div class={`notice ${notice.isError ? "error" : ""}`}>
          <span>{notice.text}</span>
          {notice.link && (
            <input
              readOnly
              aria-label="Link"
              value={notice.link}
              onFocus={(event) => event.currentTarget.select()}
            />
          )}
          {notice.action && <button onClick={notice.action.run}>{notice.action.label}</button>}
          <IconButton icon="cross" label="Dismiss" onClick={onClose} />
        </div>
      )}
    </div>
  );
}
