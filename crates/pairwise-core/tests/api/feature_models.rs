//! DIMACS, UVL and FeatureIDE models.

use std::collections::BTreeSet;

use pairwise_core::{Model, Options, Value};

use crate::random_model::{mangled, runner};

const UVL: &str = "\
namespace Car // a comment
include
    Boolean.group-cardinality
features
    Car {abstract}
        mandatory
            Engine {abstract true, note 'a, }', parts {x [1, 2]}}
                alternative
                    Gas
                    \"R&D\" /* one
                    two */
        optional
            Boolean Radio {constraint Radio => !Gas | Tow}
            Tow {abstract false}
constraints
    !(Tow &
      \"R&D\")
";

const XML: &str = r#"<?xml version="1.0"?>
<featureModel><struct>
  <and abstract="true" name="Car"><description>x</description>
    <alt abstract="true" mandatory="true" name="Engine">
      <feature mandatory="true" name="Gas"/><feature name="R&amp;D"/>
    </alt>
    <feature name="Radio"/><feature name="Tow"/>
  </and></struct>
  <constraints>
    <rule><imp><var>Radio</var><disj><not><var>Gas</var></not><var>Tow</var></disj></imp></rule>
    <rule><description>y</description><atmost1><var>Tow</var><var>R&amp;D</var></atmost1></rule>
  </constraints></featureModel>"#;

const DIMACS: &str = "c 1 Car\nc 2$ Engine\nc 3 Gas\nc 4 R&D\nc 5 Radio\nc 6 Tow\np cnf 6 6\n\
                      c p show 3 4 0\nc p show 5 6 0\n1 0 2 0\n3 4 0\n-3\n-4 0\n-5 -3 6 0\n-6 -4 0\n";

/// Every valid row, as its digits.
fn products(model: &Model<Value>) -> BTreeSet<String> {
    let suite = model.generate_with(&Options::default().order(model.max_order())).unwrap();
    suite.rows().map(|row| row.values().map(Value::as_str).collect()).collect()
}

#[test]
fn the_three_formats_mean_the_same() {
    for text in [UVL, XML, DIMACS] {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let model = Model::parse(&text).unwrap();
            let names: Vec<_> = model.parameters().iter().map(|p| p.name()).collect();
            assert_eq!(names, ["Car", "Engine", "Gas", "R&D", "Radio", "Tow"]);
            let expected = ["111000", "111001", "111011", "110100", "110110"];
            assert_eq!(products(&model), expected.map(String::from).into());
            let summary = model.generate().unwrap().summary();
            assert_eq!((summary.covered, summary.impossible), (20, 4));
            assert!(model.warnings().unwrap().is_empty());
        }
    }
}

#[test]
fn groups_count_their_members_only_under_a_chosen_parent() {
    for (group, count) in
        [("or", 15), ("[2]", 6), ("[2..3]", 10), ("[3..*]", 5), ("[0..1]", 5), ("[5]", 0)]
    {
        let text =
            format!("features\n R\n  optional\n   P\n    {group}\n     a\n     b\n     c\n     d");
        assert_eq!(products(&Model::parse(&text).unwrap()).len(), count + 1, "{group}");
    }
}

#[test]
fn operators_bind_as_in_uvls_grammar() {
    for (bare, bracketed) in [
        ("!a & b | c", "((!a) & b) | c"),
        ("a | b => c", "(a | b) => c"),
        ("a => b => c", "(a => b) => c"),
        ("a <=> b => c", "a <=> (b => c)"),
    ] {
        let rows = |constraint| {
            let text =
                format!("features\n R\n  optional\n   a\n   b\n   c\nconstraints\n {constraint}");
            products(&Model::parse(&text).unwrap())
        };
        assert_eq!(rows(bare), rows(bracketed), "{bare}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    for (text, from, to, cause) in [
        (UVL, "Boolean Radio", "Integer Radio", "typed features"),
        (UVL, "Tow {", "Tow cardinality [1..2] {", "feature cardinalities"),
        (UVL, "include", "imports", "imports"),
        (UVL, "!Gas", "Gas.price > 3", "arithmetic"),
        (UVL, "!Gas", "sum(price) < 3", "arithmetic"),
        (UVL, "!Gas", "Gaz", "did you mean `Gas`"),
        (UVL, "        optional", "      optional", "indentation"),
        (UVL, "alternative", "xor", "expected `mandatory`"),
        (UVL, "!Gas", &"!".repeat(200), "nested"),
        (UVL, "{constraint", "{abstract constraint", "expected `,`"),
        (UVL, "{constraint", "{price 3\n constraint", "expected `,`"),
        (XML, "constraints>", "Constraints>", "not in the model's `constraints`"),
        (XML, "imp>", "nand>", "no condition"),
        (XML, "</struct>", "", "malformed"),
        (XML, "<imp>", &"<not>".repeat(100_000), "nested"),
        (DIMACS, "-6 -4 0\n", "", "promises 6 clauses"),
        (DIMACS, "-6 -4 0", "-6 -4", "does not end with 0"),
        (DIMACS, "-6 -4", "-7 -4", "from 1 to 6"),
        (DIMACS, "cnf 6", "cnf 99999999999", "parameters"),
    ] {
        let error = Model::parse(&text.replace(from, to)).unwrap_err();
        assert!(error.diagnostics()[0].to_string().contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_clash_names_the_rules_of_the_tree() {
    let model = Model::parse(UVL).unwrap();
    let error = model.row_with([("Gas", "1".into()), ("R&D", "1".into())]).unwrap_err();
    assert!(error.to_string().contains("`Engine` allows at most 1 of its group"), "{error}");
}

#[cfg(feature = "serde")]
#[test]
fn a_stored_feature_model_keeps_its_meaning() {
    let model = Model::parse(UVL).unwrap();
    let stored = serde_json::to_string(&model).unwrap();
    let loaded: Model<Value> = serde_json::from_str(&stored).unwrap();
    assert_eq!((loaded.max_order(), products(&loaded)), (4, products(&model)));
    assert!(serde_json::from_str::<Model<Value>>(&stored.replace("\"on\":0", "\"on\":9")).is_err());
}

#[test]
fn no_slip_of_the_hand_panics() {
    runner(1500).check(|source| {
        let text = [UVL, XML, DIMACS][source.draw(0..3usize)];
        match Model::parse(&mangled(text, "\n\t {}[]()<>\"'/*!&|=-09é", source))
            .and_then(|model| model.generate())
        {
            Ok(suite) => assert!(!suite.is_empty()),
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    });
}

#[test]
fn two_alternatives_are_proved_to_need_their_product() {
    let group = |name: &str| {
        let members: String = (0..16).map(|i| format!("     {name}{i}\n")).collect();
        format!("   {name}\n    alternative\n{members}")
    };
    let model =
        Model::parse(&format!("features\n R\n  mandatory\n{}{}", group("a"), group("b"))).unwrap();
    let suite = model.generate().unwrap();
    assert_eq!((suite.len(), suite.summary().optimal), (256, true));
    assert!(model.verify(&suite, &Options::default()).unwrap().is_complete());
}

#[test]
fn a_large_tree_is_covered_as_the_verifier_counts() {
    let clauses: String = (2..=400)
        .map(|i| format!("-{i} {} 0\n-{i} -{} {} 0\n", i / 2, i * 7 % 400 + 1, i * 13 % 400 + 1))
        .collect();
    let model = Model::parse(&format!("p cnf 400 798\n{clauses}")).unwrap();
    let options = Options::default().effort(pairwise_core::Effort::Fast);
    let suite = model.generate_with(&options).unwrap();
    let coverage = model.verify(&suite, &options).unwrap();
    assert!(coverage.is_complete());
    assert_eq!(coverage.covered, suite.summary().covered);
}

#[test]
fn fixed_options_do_not_count_toward_the_limit_on_tuples() {
    let units: String = (11..=1500).map(|variable| format!("-{variable} 0\n")).collect();
    let model = Model::parse(&format!("p cnf 1500 1490\n{units}")).unwrap();
    let options = Options::default().order(3);
    let suite = model.generate_with(&options).unwrap();
    let possible = 120 * 8 + 45 * 4 * 1490 + 20 * (1490 * 1489 / 2) + 1490 * 1489 * 1488 / 6;
    assert!(suite.len() < 20);
    assert_eq!(suite.summary().covered, possible);
    let coverage = model.verify(&suite, &options).unwrap();
    assert_eq!((coverage.covered, coverage.missing), (possible, 0));
    let few = suite.rows().take(7).map(|row| Vec::from_iter(row.indices().map(Some)));
    let coverage = model.verify_indices(few, &options).unwrap();
    assert!(coverage.missing > 0 && coverage.covered + coverage.missing == possible);
}
