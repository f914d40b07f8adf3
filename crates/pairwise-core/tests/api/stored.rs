use pairwise_core::{Effort, Model, Options, Suite, Value};

use crate::random_model::{mangled, random_model, runner};

const MODEL_V1: &str = r#"{"version":1,"parameters":[{"name":"a","values":[1,2]},{"name":"b","values":[1,2,3]}],"traits":[],"case_sensitive":false,"loose_sub_models":false,"groups":[{"parameters":["a"],"order":1,"sub_model":false}],"constraints":[{"expression":"[a] <= [b]"},{"exclude":[["a",0],["b",2]]},{"table":{"parameters":["b","a"],"forbidden":[[1,0]]}}],"required":[[["b",2]]]}"#;
const SUITE_V1: &str = r#"{"version":1,"parameters":[{"name":"a","values":[1,2]},{"name":"b","values":[1,2,3]}],"rows":[[1,2],[0,0],[1,1]],"summary":{"rows":3,"covered":3,"missing":0,"impossible":3,"lower_bound":3,"optimal":true}}"#;

#[test]
fn version_one_is_written_and_read() {
    let built = Model::builder()
        .parameter("a", [1, 2])
        .parameter("b", [1, 2, 3])
        .group(["a"], 1)
        .constraint("[a] <= [b];")
        .exclude([("a", 1), ("b", 3)])
        .constraint_fn(["b", "a"], |[&b, &a]| (b, a) != (2, 1))
        .require([("b", 3)]);
    assert_eq!(serde_json::to_string(&built.build().unwrap()).unwrap(), MODEL_V1);
    let model: Model<i32> = serde_json::from_str(MODEL_V1).unwrap();
    let suite: Suite<i32> = serde_json::from_str(SUITE_V1).unwrap();
    assert_eq!(serde_json::to_string(&model).unwrap(), MODEL_V1);
    assert_eq!(serde_json::to_string(&suite).unwrap(), SUITE_V1);
    assert!(model.verify(&suite, &Options::default()).unwrap().is_complete());
}

#[test]
fn damaged_data_is_refused() {
    for (from, to) in [("n\":1", "n\":2"), ("\"b\",2]]]", "\"b\",3]]]"), ("[[1,0]]", "[[1,5]]")] {
        assert!(serde_json::from_str::<Model<i32>>(&MODEL_V1.replace(from, to)).is_err(), "{to}");
    }
    for (from, to) in [("n\":1", "n\":2"), ("[0,0]", "[2,0]"), ("[0,0]", "[0]")] {
        assert!(serde_json::from_str::<Suite<i32>>(&SUITE_V1.replace(from, to)).is_err(), "{to}");
    }
}

#[test]
fn a_stored_model_gives_the_same_rows() {
    let options = Options::default().effort(Effort::Fast);
    runner(100).check(|source| {
        let model = Model::parse(&random_model(source).text).unwrap();
        let json = serde_json::to_string(&model).unwrap();
        let copy: Model<Value> = serde_json::from_str(&json).unwrap();
        assert_eq!(copy.generate_with(&options).ok(), model.generate_with(&options).ok(), "{json}");
    });
}

#[test]
fn mangled_data_is_refused_or_works() {
    let options = Options::default().effort(Effort::Fast);
    runner(3000).check(|source| {
        if let Ok(model) =
            serde_json::from_str::<Model<i32>>(&mangled(MODEL_V1, "0123ab,[]", source))
            && let Ok(suite) = model.generate_with(&options)
        {
            assert!(model.verify(&suite, &options).unwrap().is_complete());
        }
        if let Ok(suite) = serde_json::from_str::<Suite<i32>>(&mangled(SUITE_V1, "0123,[]", source))
        {
            assert!(suite.rows().all(|row| row.values().count() == suite.parameters().len()));
        }
    });
}
