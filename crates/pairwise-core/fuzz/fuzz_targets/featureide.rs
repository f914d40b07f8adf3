//! Any text after the root tag of FeatureIDE is a model or an error.
#![no_main]

mod exercise;

use pairwise_core::Model;

libfuzzer_sys::fuzz_target!(|text: &str| {
    exercise::exercise(Model::parse(&format!("<featureModel>{text}")));
});
