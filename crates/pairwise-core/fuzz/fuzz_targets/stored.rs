//! Any JSON is a stored model or suite, or an error.
#![no_main]

mod exercise;

use pairwise_core::{Model, Options, Suite, Value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(model) = serde_json::from_str::<Model<Value>>(text) {
        let again = serde_json::to_string(&model).expect("a model can be stored");
        serde_json::from_str::<Model<Value>>(&again).expect("a stored model loads");
        exercise::exercise(Ok(model));
    }
    if let Ok(suite) = serde_json::from_str::<Suite<Value>>(text) {
        assert!(!format!("{suite:?} {}", suite.summary()).is_empty());
        let model = Model::parse("a: 1, 2\nb: 1, 2, 3").expect("the model is valid");
        drop(model.verify(&suite, &Options::default()));
    }
});
