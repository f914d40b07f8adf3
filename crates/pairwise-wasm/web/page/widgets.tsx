import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Fault, Named, Problem } from "../engine/protocol.js";
import { number } from "./words.js";

const ICONS = {
  check: "M3 8.5l3.5 3.5L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  left: "M10 3L5 8l5 5",
  right: "M6 3l5 5-5 5",
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton(props: {
  icon: keyof typeof ICONS;
  label: string;
  onClick: () => void;
  isOff?: boolean;
  tabIndex?: number;
}) {
  const { icon, label, onClick, isOff } = props;
  // A disabled button would drop the keyboard's focus.
  return (
    <button
      class="quiet square"
      aria-label={label}
      title={label}
      aria-disabled={isOff}
      tabIndex={props.tabIndex}
      onClick={() => isOff || onClick()}
    >
      <Icon name={icon} />
    </button>
  );
}

export function Tabs<Key extends string>(props: {
  label: string;
  tabs: Record<Key, ComponentChildren>;
  chosen: Key;
  onChoose: (key: Key) => void;
}) {
  const keys = Object.keys(props.tabs) as Key[];
  const onKeyDown = (event: KeyboardEvent, place: number) => {
    const step = { ArrowLeft: keys.length - 1, ArrowRight: 1 }[event.key];
    if (step === undefined) return;
    const next = keys[(place + step) % keys.length];
    document.getElementById(`tab-${next}`)!.focus();
    props.onChoose(next);
  };
  return (
    <div role="tablist" aria-label={props.label}>
      {keys.map((key, place) => (
        <button
          role="tab"
          id={`tab-${key}`}
          aria-selected={key === props.chosen}
          tabIndex={key === props.chosen ? 0 : -1}
          onClick={() => props.onChoose(key)}
          onKeyDown={(event) => onKeyDown(event, place)}
        >
          {props.tabs[key]}
        </button>
      ))}
    </div>
  );
}

/** Moves a window of `size` over `total` things. It is absent when all of them fit. */
export function Pager(props: {
  noun: string;
  start: number;
  size: number;
  total: number;
  onMove: (start: number) => void;
}) {
  const { noun, start, size, total, onMove } = props;
  if (total <= size && start === 0) return null;
  return (
    <div class="pager" role="group" aria-label={noun}>
      <label>
        {noun}{" "}
        <NumberField
          value={start + 1}
          min={1}
          max={total}
          onChange={(first) => onMove(first - 1)}
        />
      </label>
      <span>
        to {number(Math.min(start + size, total))} of {number(total)}
      </span>
      <IconButton
        icon="left"
        label={`Previous ${noun.toLowerCase()}`}
        isOff={start === 0}
        onClick={() => onMove(Math.max(start - size, 0))}
      />
      <IconButton
        icon="right"
        label={`Next ${noun.toLowerCase()}`}
        isOff={start + size >= total}
        onClick={() => onMove(start + size)}
      />
    </div>
  );
}

/** A whole number within bounds, which counts once it is entered. */
export function NumberField(props: {
  value: number;
  min: number;
  max: number;
  onChange: (value: number) => void;
}) {
  const { value, min, max } = props;
  // It is not controlled, or each update of a search's progress would undo the typing.
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => void (field.current!.valueAsNumber = value), [value]);
  const onChange = () => {
    const typed = Math.min(Math.max(Math.round(field.current!.valueAsNumber), min), max);
    props.onChange((field.current!.valueAsNumber = Number.isNaN(typed) ? value : typed));
  };
  return <input ref={field} type="number" min={min} max={max} onChange={onChange} />;
}

/** A message of the engine as a sentence, with what it quotes in backticks as code. */
export function Sentence({ text }: { text: string }) {
  const sentence = text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/[^.?]$/, "$&.");
  return <>{sentence.split(/`([^`]*)`/).map((it, at) => (at % 2 ? <code>{it}</code> : it))} </>;
}

export function Problems(props: {
  problems: Problem[];
  id?: string;
  lead?: (problem: Problem) => ComponentChildren;
}) {
  return (
    <div class="problems" id={props.id} aria-live="polite">
      {props.problems.map((problem) => (
        <p class={problem.isError ? "error" : "warning"}>
          {props.lead?.(problem)}
          {[problem.message, ...problem.help].map((text) => (
            <Sentence text={text} />
          ))}
        </p>
      ))}
    </div>
  );
}

/** What stands in for an answer: its fault, or a sign that it is on its way. */
export function Pending({ answer }: { answer: { fault?: Fault; isCurrent: boolean } }) {
  if (answer.isCurrent && answer.fault) return <Problems problems={answer.fault.problems} />;
  return <p class="hint pending">Working…</p>;
}

export function Values({ values }: { values: Named[] }) {
  return (
    <span class="values">
      {values.map(([name, value], at) => (
        <>
          {at > 0 && " with "}
          <span class="value">
            <bdi>{name}</bdi> = <bdi>{value}</bdi>
          </span>
        </>
      ))}
    </span>
  );
}
