//! What the crate adds to pairwise-core. `web/tests` has the page and the package.

use std::{collections::BTreeSet, ops::ControlFlow, time::Duration};

use itertools::Itertools;
use pairwise_wasm::{Host, answer};
use serde_json::{Value, json};

const HOST: Host = Host { clock: || Duration::ZERO, observer: |_| ControlFlow::Continue(()) };

/// The answer's value, or null for a fault.
fn ask(request: Value) -> Value {
    let reply = answer(request.to_string().as_bytes(), HOST);
    serde_json::from_slice::<Value>(&reply).unwrap()["value"].take()
}

/// Every valid row of a model with two parameters.
fn all_rows(model: Value) -> BTreeSet<String> {
    let mut suite = ask(json!({ "generate": { "model": model, "options": {} } }));
    serde_json::from_value(suite["rows"].take()).unwrap_or_default()
}

#[test]
fn a_table_means_what_it_says_and_so_does_its_text() {
    const NAMES: &[&str] = &["A", "B b", "x]\\", "If", "$R", "C @2", "D: d", "#", "[E"];
    // Neighbours are drawn together.
    const VALUES: &str =
        "a/A/b/c d/1/2/3.1/3.10/0x1/q\"\\/é/e\u{301}/~n/w (2)/l|r/<A>/u,v/k # l// s";
    let pairs = VALUES.split('/').tuple_windows().map(|(a, b)| [a, b]).collect_vec();
    let runner = propgen::Runner::new().seed(0).cases(1000).regressions(false);
    runner.require("written", 0.02).check(|source| {
        let names = [0, 1].map(|_| NAMES[source.draw(0..NAMES.len())]);
        let values = [0, 1].map(|_| pairs[source.draw(0..pairs.len())]);
        let negated = [0, 1].map(|_| source.chance(0.5));
        let [when, then] = [0, 1].map(
            |at| json!({ "parameter": at, "negated": negated[at], "values": [values[at][0]] }),
        );
        let parameters = [0, 1].map(|at| json!({ "name": names[at], "values": values[at] }));
        let table =
            json!({ "parameters": parameters, "rules": [{ "when": [when], "then": then }] });

        let holds = |at: usize, value: &str| (value == values[at][0]) != negated[at];
        let rows = values[0].into_iter().cartesian_product(values[1]);
        let valid = rows.filter(|(a, b)| names[0] != names[1] && (!holds(0, a) || holds(1, b)));
        let expected: BTreeSet<_> = valid.map(|(a, b)| format!("{a}\t{b}")).collect();
        assert_eq!(all_rows(json!({ "table": table })), expected);
        if let Some(text) = ask(json!({ "pict": { "table": table } })).as_str() {
            propgen::tag("written");
            assert_eq!(all_rows(json!({ "text": { "text": text } })), expected, "{text}");
        }
    });
}

#[test]
fn a_row_with_a_negative_value_covers_only_the_pairs_with_it() {
    let model = json!({ "text": { "text": "A: a, ~x\nB: b, ~y\nC: c" } });
    let (down, across) = ([[0, 0], [0, 1], [2, 0]], [[1, 0], [1, 1], [0, 0]]);
    let pairs = json!({ "model": model, "rows": ["~x\tb\tc"], "down": down, "across": across });
    assert_eq!(
        ask(json!({ "pairs": pairs })),
        json!(["absent", "absent", "none", 0, "impossible", "none", "absent", "absent", "absent"])
    );
}

#[test]
fn a_message_that_fits_nothing_gets_a_fault() {
    let model = json!({ "text": { "text": "A: a\nB: b" } });
    let outside = json!({ "model": model, "rows": [], "down": [[0, 0]], "across": [[1, 1]] });
    let short = json!({ "model": model, "rows": ["a"], "format": "csv" });
    for message in [json!(0), json!({ "pairs": outside }), json!({ "write": short })] {
        assert!(answer(message.to_string().as_bytes(), HOST).starts_with(b"{\"fault\":"));
    }
}
