use pairwise_core::{Diagnostic, Effort, ErrorKind, Model, Options};

use crate::random_model::{mangled, random_model, runner};

/// Each diagnostic as the text that it points at, with a part of its message or help.
#[track_caller]
fn check(text: &str, diagnostics: &[Diagnostic], expected: &[(&str, &str)]) {
    assert_eq!(diagnostics.len(), expected.len(), "{text}: {diagnostics:#?}");
    for (diagnostic, (place, words)) in diagnostics.iter().zip(expected) {
        assert_eq!(&text[diagnostic.labels[0].span.range()], *place, "{text}: {diagnostic}");
        assert!(diagnostic.to_string().contains(words), "{text}: {diagnostic}");
    }
}

const HEAD: &str = "OS: win, mac\nSize: 1, 2, 4\n";

#[test]
fn faults_are_placed_and_explained() {
    use ErrorKind::{Constraint, Model as Declaration};
    for (tail, kind, place, words) in [
        ("os: a", Declaration, "os", "declared twice"),
        ("Empty:", Declaration, "Empty", "no values"),
        ("A: x\ty", Declaration, "x\ty", "tab"),
        ("\x1b[1mA: x", Declaration, "\x1b", "escape code"),
        ("A: ~x", Declaration, "A", "only negative"),
        ("IsNegative(Sise);", Constraint, "IsNegative(Sise)", "did you mean `Size`"),
        ("linux", Declaration, "linux", "one line"),
        ("{OS, Sise} @ 2", Declaration, "Sise", "did you mean `Size`"),
        ("{OS, Size} @ 3", Declaration, "{OS, Size} @ 3", "from 1 to 2"),
        ("{OS, Size @ 2", Declaration, "{OS, Size @ 2", "malformed"),
        ("[Sise] = 1;", Constraint, "[Sise]", "did you mean `Size`"),
        ("[OS] = \"wim\";", Constraint, "\"wim\"", "did you mean `win`"),
        ("\"x\" <> [OS];", Constraint, "\"x\"", "has no value"),
        ("[OS] IN {\"x\"};", Constraint, "\"x\"", "has no value"),
        ("[Size] = \"1\";", Constraint, "\"1\"", "without quotes"),
        ("[OS] = 1;", Constraint, "1", "type mismatch"),
        ("[OS] = [Size];", Constraint, "[OS]", "type mismatch"),
        ("[OS] + 1 = 2;", Constraint, "[OS]", "arithmetic needs numbers"),
        ("[Size] LIKE \"1*\";", Constraint, "[Size]", "text values"),
        ("[Size];", Constraint, "[Size]", "expected a condition"),
        ("[OS] = win;", Constraint, "win", "\"win\""),
        ("[OS] = “win”;", Constraint, "“", "straight quotes"),
        ("[OS] = \"win;", Constraint, "\"", "close the quote"),
        ("IF OS = \"win\" THEN Size = 1;", Constraint, "OS", "[OS]"),
        ("[Size] != 1;", Constraint, "!", "`<>`"),
        ("IF [Size] = 1 [OS] = \"win\";", Constraint, "[", "`THEN`"),
        ("[Size] = 1", Constraint, "", "`;`"),
        ("[Size] * 1e30 * 1e30 > 1;", Constraint, "[Size] * 1e30 * 1e30", "38 digits"),
    ] {
        let error = Model::parse(&format!("{HEAD}{tail}")).unwrap_err();
        check(error.text(), error.diagnostics(), &[(place, words)]);
        assert_eq!(error.kind(), kind, "{tail}");
    }
}

#[test]
fn all_faults_come_at_once() {
    let text = format!("{HEAD}OS: x\n[Size] = = 1;\n[Size] > 1\n[Sise] = 1 OR [OS] = 2;");
    let expected = [("OS", "twice"), ("=", "expected"), ("", ";"), ("[Sise]", "no"), ("2", "type")];
    check(&text, Model::parse(&text).unwrap_err().diagnostics(), &expected);
}

#[test]
fn likely_mistakes_get_warnings() {
    for (tail, place, words) in [
        ("[Size] < 4;", "4", "can never appear"),
        ("[OS] IN {\"win\", \"x\"} OR [Size] = 1;", "\"x\"", "has no value"),
        ("[Size] < 5;", "[Size] < 5", "always true"),
        ("[Size] IN {1, 2, 4};", "[Size] IN {1, 2, 4}", "always true"),
        ("NOT [Size] = 3;", "[Size] = 3", "always false"),
        ("NOT [OS] LIKE \"x*\";", "[OS] LIKE \"x*\"", "always false"),
        ("[Size] * 2 > [Size];", "[Size] * 2 > [Size]", "always true"),
        ("A: x, y,", ",", "ignored"),
        ("A: x, y #why", "y #why", "part of this value"),
        ("A: No # 1, No # 2", "# 1, No # 2", "comment"),
        ("A: x; y", "x; y", "one value"),
        ("A: x,, y", "", "empty"),
        ("A: ||, &&", "||", "aliases"),
        ("A: x, x", "x", "twice"),
    ] {
        let model = Model::parse(&format!("{HEAD}{tail}")).unwrap();
        check(model.text(), &model.warnings().unwrap(), &[(place, words)]);
    }
}

#[test]
fn declarations_are_read_as_typed() {
    for (text, name, values) in [
        ("A: x, y # why: because", "A", &["x", "y"][..]),
        ("A: x, y, # why", "A", &["x", "y"]),
        ("\u{feff}# title\r\n\r\n A :\tx ,y\u{a0}\r", "A", &["x", "y"]),
        ("A, x, y", "A", &["x", "y"]),
        ("Key: C#, #, #fff, Bug #7, #", "Key", &["C#", "#", "#fff", "Bug #7"]),
        ("At: 10:30, [::1], 1e-3", "At", &["10:30", "[::1]", "1e-3"]),
        ("If set: a; b, c", "If set", &["a; b", "c"]),
        ("A @3: x | y (2), ~ z, f(x), g(0)", "A", &["x", "~z", "f(x)", "g(0)"]),
        ("Not #1: a, b", "Not #1", &["a", "b"]),
        ("A \"x\" [y]: a, b", "A \"x\" [y]", &["a", "b"]),
        ("Size [cm]: 1, 2", "Size [cm]", &["1", "2"]),
        ("A: x, y\nB: <a>, z", "B", &["x", "y", "z"]),
        ("A: x\n{A} # why\n[A] # why: so\n <> \"X\"; # why\n", "A", &["x"]),
    ] {
        let model = Model::parse(text).unwrap();
        let last = model.parameters().last().unwrap();
        assert_eq!(last.name(), name);
        assert_eq!(last.values(), values);
    }
}

#[test]
fn constraints_mean_what_they_say() {
    for (values, constraint, allowed) in [
        ("0.1, 0.2", "[A] + 0.2 = 0.3", &["0.1"][..]),
        ("1e-3, 1e300, 10", "[A] = 0.001 OR [A] > 1e200", &["1e-3", "1e300"]),
        ("9007199254740992, 9007199254740993", "[A] > 9007199254740992", &["9007199254740993"]),
        ("0, 2, 4", "6 / [A] > 1.5", &["2"]),
        ("0, 2, 4", "6 / [A] <> 3", &["4"]),
        ("0x10, 9, inf", "[A] > 0xF", &["0x10", "inf"]),
        ("~-1, 0, 1", "[A] = -1 OR [A] = 1 AND IsPositive(A)", &["1", "~-1"]),
        ("1, 2, 3", "[A]-1=1", &["2"]),
        ("9, 10, x", "[A] < \"9\"", &["10"]),
        ("Été, hiver", "[A] = \"éTÉ\"", &["Été"]),
        (r#"a"b, C:\x, #;"#, r##"[A] IN {"a\"b", "C:\x", "#;"}"##, &["#;", r"C:\x", "a\"b"]),
        ("a.c, abc, ac", "[A] LIKE \"?.*\"", &["a.c"]),
    ] {
        let model = Model::parse(&format!("A: {values}\n{constraint};")).unwrap();
        let mut found: Vec<_> = model.generate().unwrap().rows().map(|r| r[0].clone()).collect();
        found.sort();
        assert_eq!(found, allowed, "{constraint}");
    }
}

#[test]
fn nesting_is_limited_but_length_is_not() {
    let nested = |depth, open: &str, close: &str| {
        Model::parse(&format!("{HEAD}{}[Size] = 1{};", open.repeat(depth), close.repeat(depth)))
    };
    assert_eq!(nested(100, "([Size] = 2 OR ", ")").unwrap().generate().unwrap().len(), 4);
    assert_eq!(nested(20_000, "[Size] = 2 OR ", "").unwrap().generate().unwrap().len(), 4);
    for (open, close) in [("(", ")"), ("NOT ", ""), ("-", "")] {
        let error = nested(100_000, open, close).unwrap_err();
        assert!(error.diagnostics()[0].message.contains("nested more than 100"));
    }
}

#[test]
fn mangled_models_are_read_or_refused_with_a_reason() {
    runner(3000).check(|source| {
        let text =
            mangled(&random_model(source).text, "[](){}\"\\#:,;@<>=-*/%~|$é色\n\r\t\0 0e.", source);
        let options = Options::default().effort(Effort::Fast);
        match Model::parse(&text).and_then(|model| model.generate_with(&options)) {
            Ok(suite) => assert!(!suite.is_empty(), "{text}"),
            Err(error) => assert!(!error.to_string().is_empty(), "{text}"),
        }
    });
}

#[test]
fn mangled_constraints_are_read_or_refused_with_a_reason() {
    runner(2000).check(|source| {
        let texts = ["IF [OS] IN {\"win\"} THEN [Size] % 2 <> 0", "OS == mac => !(Size * -2 < 4)"];
        let text = mangled(texts[source.draw(0..2)], "[](){}\"\\#!&|<>=-*/é\n 0e.", source);
        match pairwise_core::ModelBuilder::parse(HEAD).constraint(&text).build() {
            Ok(model) => assert!(model.constraint(0).is_some()),
            Err(error) => assert!(error.to_string().contains("model:"), "{error}"),
        }
    });
}
