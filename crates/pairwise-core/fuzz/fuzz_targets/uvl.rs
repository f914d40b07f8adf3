//! Any text after the `features` of UVL is a model or an error.
#![no_main]

mod exercise;

use pairwise_core::Model;

libfuzzer_sys::fuzz_target!(|text: &str| {
    exercise::exercise(Model::parse(&format!("features\n{text}")));
});
