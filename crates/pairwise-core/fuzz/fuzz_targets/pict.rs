//! Any text is a model or an error, in two dialects.
#![no_main]

mod exercise;

use pairwise_core::{Dialect, Model};

libfuzzer_sys::fuzz_target!(|text: &str| {
    exercise::exercise(Model::parse(text));
    let dialect = Dialect::default().separator(' ').negative_prefix('é').case_sensitive(true);
    exercise::exercise(Model::parse_with(text, &dialect));
});
