import type { State, Update } from "../state.js";
import { NumberField } from "../widgets.js";

const ORDERS = ["Every value", "Every pair", "Every triple", "Every 4", "Every 5", "Every 6"];
const CHARACTERS = {
  separator: "Between values",
  aliasSeparator: "Between aliases",
  negativePrefix: "Before a negative value",
} as const;
const SWITCHES = {
  caseSensitive: "Names and values match case by case",
  lenient: "Unknown names and values are only warnings, as in PICT",
} as const;

export function Settings({ state, edit }: { state: State; edit: Update }) {
  return (
    <div class="settings">
      <label>
        Cover
        <select
          value={state.order ?? 2}
          onChange={({ currentTarget: { value } }) =>
            edit({ order: value === "2" ? null : Number(value) })
          }
        >
          {ORDERS.map((name, at) => (
            <option value={at + 1}>{at < 3 ? name : `${name} values`}</option>
          ))}
        </select>
      </label>
      <details>
        <summary>More options</summary>
        <label>
          Seed, for other cases
          <NumberField
            value={state.seed}
            min={0}
            max={Number.MAX_SAFE_INTEGER}
            onChange={(seed) => edit({ seed })}
          />
        </label>
        <label>
          Seconds to search for fewer
          <NumberField
            value={state.seconds}
            min={1}
            max={86_400}
            onChange={(seconds) => edit({ seconds })}
          />
        </label>
        {state.mode === "text" && <Dialect dialect={state.dialect} edit={edit} />}
      </details>
    </div>
  );
}

function Dialect({ dialect, edit }: { dialect: State["dialect"]; edit: Update }) {
  const keys = <T extends object>(names: T) => Object.keys(names) as (keyof T)[];
  const set = (key: keyof typeof dialect, value: string | boolean) =>
    edit({ dialect: { ...dialect, [key]: value } });
  return (
    <>
      {keys(CHARACTERS).map((key) => (
        <label>
          {CHARACTERS[key]}
          <input
            class="character"
            value={dialect[key]}
            // The character typed last takes the place of the one before.
            onInput={(event) => set(key, [...(event.data ?? dialect[key])].at(-1)!)}
          />
        </label>
      ))}
      {keys(SWITCHES).map((key) => (
        <label>
          {SWITCHES[key]}
          <input
            type="checkbox"
            checked={dialect[key]}
            onChange={(event) => set(key, event.currentTarget.checked)}
          />
        </label>
      ))}
    </>
  );
}
