//! Any text is a constraint, in either language, or an error.
#![no_main]

mod exercise;

use pairwise_core::ModelBuilder;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let builder =
        ModelBuilder::parse("a: -1, 0, 2.5, ~1e30\nb: 1, 2, 3\nc: x, é y\nd: true, false");
    exercise::exercise(builder.constraint(text).build());
});
