//! Any text after a heading of ACTS is a model or an error.
#![no_main]

mod exercise;

use pairwise_core::Model;

libfuzzer_sys::fuzz_target!(|text: &str| {
    exercise::exercise(Model::parse(&format!("[System]\n{text}")));
});
