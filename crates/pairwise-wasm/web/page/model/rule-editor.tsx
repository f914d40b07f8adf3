import { useMemo } from "preact/hooks";
import type { Condition, Problem, Rule } from "../../engine/protocol.js";
import type { Entry } from "../state.js";
import { Icon, IconButton, Problems } from "../widgets.js";
import type { TableProps } from "./pane.js";
import { filledEntries, splitValues } from "./table.js";

const conditionOn = (parameter?: number): Condition => ({
  parameter: parameter ?? null,
  negated: false,
  values: [],
});

export function RuleEditor({ state: { entries, rules }, edit, remove, problems }: TableProps) {
  const [first, second] = filledEntries(entries);
  const add = () => {
    edit({ rules: [...rules, { when: [conditionOn(first)], then: conditionOn(second) }] });
    setTimeout(() => document.querySelector<HTMLElement>(".rule:last-of-type select")?.focus());
  };
  const removeRule = (at: number) => {
    remove(`Rule ${at + 1}`, { entries, rules: rules.toSpliced(at, 1) });
    document.getElementById("add-rule")!.focus();
  };
  return (
    <div class="rules">
      <h3>Rules</h3>
      <p class="hint">Leave out combinations that cannot happen.</p>
      {rules.map((rule, at) => (
        <RuleCard
          name={`Rule ${at + 1}`}
          rule={rule}
          entries={entries}
          problems={problems.filter((problem) => problem.rules.includes(at))}
          onChange={(changed) => edit({ rules: rules.with(at, changed) })}
          onRemove={() => removeRule(at)}
        />
      ))}
      <button id="add-rule" disabled={second === undefined} onClick={add}>
        <Icon name="plus" /> Add a rule
      </button>
    </div>
  );
}

function RuleCard(props: {
  name: string;
  rule: Rule;
  entries: Entry[];
  problems: Problem[];
  onChange: (rule: Rule) => void;
  onRemove: () => void;
}) {
  const { name, rule, entries, onChange } = props;
  const { when, then } = rule;
  const isFree = (entry: number) => [...when, then].every((it) => it.parameter !== entry);
  const isFinished = [...when, then].every(({ values }) => values.length > 0);
  const addCondition = () =>
    onChange({ when: [...when, conditionOn(filledEntries(entries).find(isFree))], then });
  // The engine's help names constraints as a programmer would.
  const problems = props.problems.map((problem) => ({ ...problem, help: [] }));
  return (
    <fieldset class={isFinished ? "rule" : "rule unfinished"} aria-label={name}>
      <div class="rule-head">
        <h4>{name}</h4>
        <button class="quiet" onClick={addCondition}>
          Add a condition
        </button>
        <IconButton icon="cross" label={`Remove ${name.toLowerCase()}`} onClick={props.onRemove} />
      </div>
      {when.map((condition, at) => (
        <ConditionRow
          word={at === 0 ? "If" : "and"}
          verbs={["is", "is not"]}
          condition={condition}
          entries={entries}
          onChange={(changed) => onChange({ when: when.with(at, changed), then })}
          onRemove={at === 0 ? undefined : () => onChange({ when: when.toSpliced(at, 1), then })}
        />
      ))}
      <ConditionRow
        word="then"
        verbs={["must be", "must not be"]}
        condition={then}
        entries={entries}
        onChange={(then) => onChange({ when, then })}
      />
      <Problems problems={problems} />
    </fieldset>
  );
}

function ConditionRow(props: {
  word: string;
  verbs: [plain: string, negated: string];
  condition: Condition;
  entries: Entry[];
  onChange: (condition: Condition) => void;
  onRemove?: () => void;
}) {
  const { word, verbs, condition, entries, onChange, onRemove } = props;
  const { parameter, negated, values } = condition;
  const filled = filledEntries(entries);
  const isChosen = parameter !== null && filled.includes(parameter);
  // Hundreds of them in each of many rules would slow down every key.
  const options = useMemo(
    () => (
      <>
        {filled.map((at) => (
          <option value={at}>{entries[at].name}</option>
        ))}
      </>
    ),
    [filled.map((at) => `${at} ${entries[at].name}`).join("\n")],
  );
  const known = splitValues(entries[parameter ?? -1]?.values ?? "");
  const toggle = (value: string) => {
    const others = values.filter((other) => other !== value);
    onChange({ ...condition, values: values.includes(value) ? others : [...values, value] });
  };
  return (
    <div class="condition" role="group" aria-label={word}>
      <span class="word">{word}</span>
      <div class="choices">
        <select
          aria-label="Parameter"
          value={isChosen ? parameter : ""}
          onChange={(event) =>
            onChange({ negated, parameter: Number(event.currentTarget.value), values: [] })
          }
        >
          {!isChosen && <option value="" disabled label="Choose…" />}
          {options}
        </select>
        <select
          aria-label="Comparison"
          value={verbs[+negated]}
          onChange={(event) =>
            onChange({ ...condition, negated: event.currentTarget.value === verbs[1] })
          }
        >
          {verbs.map((verb) => (
            <option value={verb}>{verb}</option>
          ))}
        </select>
        {onRemove && <IconButton icon="cross" label="Remove the condition" onClick={onRemove} />}
        <div class="chips">
          {[...new Set([...known, ...values])].map((value) => (
            <button
              class={known.includes(value) ? "chip" : "chip gone"}
              aria-pressed={values.includes(value)}
              onClick={() => toggle(value)}
            >
              {value || '""'}
            </button>
          ))}
        </div>
      </div>
    </div>
  );
}
