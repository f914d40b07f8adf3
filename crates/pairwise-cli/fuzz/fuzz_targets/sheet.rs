//! Any bytes are a suite with verdicts, or an error.
#![no_main]

#[expect(dead_code, reason = "the command uses more of it")]
#[path = "../../src/sheet/mod.rs"]
mod sheet;

use std::sync::LazyLock;

use pairwise_core::{Model, Value};
use testkit_model::{Source, Style};

static MODELS: LazyLock<[Model<Value>; 2]> = LazyLock::new(|| {
    ["OS: win | w, mac, ~é\nSize: 0.5, 3.10, 1000\n$R: ok, no", "OS: \"a, =b\nSize: , true"]
        .map(|text| Model::parse(text).expect("the model is valid"))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = testkit_model::decode(bytes) else { return };
    for model in MODELS.iter() {
        let error = sheet::Sheet::read(&text, model, sheet::Ragged::Refused).and_then(|sheet| {
            for row in 0..sheet.rows.len() {
                assert!(
                    sheet.fault(row).is_some()
                        || sheet.positions(row).take(2).all(|it| it.is_some())
                );
            }
            sheet.lacking_columns().next().map_or(Ok(()), Err)?;
            sheet::verdicts::read(&sheet, None)
        });
        if let Err(error) = error {
            error.render(Source { name: "suite", text: &text }, Style::Plain);
        }
    }
});
