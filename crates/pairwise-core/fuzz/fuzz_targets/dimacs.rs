//! Any text around a problem line of DIMACS is a model or an error.
#![no_main]

mod exercise;

use pairwise_core::Model;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (comments, rest) = text.split_once('@').unwrap_or(("", text));
    exercise::exercise(Model::parse(&format!("c {comments}\np cnf {rest}")));
});
