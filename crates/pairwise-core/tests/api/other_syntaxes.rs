//! ACTS and CTWedge models.

use pairwise_core::{Effort, Model, Options};

use crate::random_model::{mangled, runner};

const ACTS: &str = "\
[System]
Name: printer
[Parameter]
-- a comment
duplex (boolean) : TRUE, FALSE
paper (enum) : a4, 10, letter
copies (int) : [-1..2]
tray (enum) : 1, 2
[Relation]
R1 : (duplex, paper, copies, 3)
[Constraint]
";

const CTWEDGE: &str = "\
/* a comment */ Model printer Parameters:
duplex : Boolean; paper: {a4 10, \"letter\"} // another
copies: [-1 .. 2] step 1
tray: {1, 2}
Constraints:
";

/// Duplex, paper, copies and tray.
type Job<'a> = (bool, &'a str, i32, i32);

fn jobs(model: &Model<pairwise_core::Value>, options: &Options) -> Vec<(bool, String, i32, i32)> {
    let suite = model.generate_with(options).unwrap();
    let number = |value: &pairwise_core::Value| value.as_str().parse().unwrap();
    suite
        .rows()
        .map(|r| {
            (
                r[0].as_str().eq_ignore_ascii_case("true"),
                r[1].to_string(),
                number(&r[2]),
                number(&r[3]),
            )
        })
        .collect()
}

#[test]
fn constraints_mean_the_same_in_both_syntaxes() {
    type Meaning = fn(Job) -> bool;
    let meanings: [(&str, Meaning); 9] = [
        ("duplex => paper = \"a4\"", |j| !j.0 || j.1 == "a4"),
        ("!duplex || copies > 0 && tray == 2", |j| !j.0 || j.2 > 0 && j.3 == 2),
        ("duplex = false <=> not paper = 10", |j| j.0 == (j.1 == "10")),
        ("(duplex != TRUE) = (tray = \"1\")", |j| j.0 != (j.3 == 1)),
        ("copies / tray = 0 OR letter = paper", |j| j.2 / j.3 == 0 || j.1 == "letter"),
        ("copies - -1 - tray * 2 % 3 >= -copies", |j| j.2 + 1 - j.3 * 2 % 3 >= -j.2),
        ("copies-1 < tray -> (copies != -1 <-> true)", |j| j.2 > j.3 || j.2 != -1),
        ("tray - (copies - 1) = 2 and not (false)", |j| j.3 - (j.2 - 1) == 2),
        ("((((copies\u{a0}= tray))))", |j| j.2 == j.3),
    ];
    let product = Options::default().order(4);
    let all = jobs(&Model::parse(CTWEDGE).unwrap(), &product);
    assert_eq!(all.len(), 48);
    for (constraint, meaning) in meanings {
        let mut expected: Vec<_> =
            all.iter().filter(|j| meaning((j.0, &j.1, j.2, j.3))).cloned().collect();
        expected.sort();
        for text in [format!("{ACTS}C1 : {constraint}\n"), format!("{CTWEDGE}# {constraint} #")] {
            let mut found = jobs(&Model::parse(&text).unwrap(), &product);
            found.sort();
            assert_eq!(found, expected, "{text}");
        }
    }
}

#[test]
fn relations_raise_the_order_and_a_test_set_opens_the_suite() {
    let text =
        format!("{ACTS}tray = 1 => duplex\n[Test Set]\ntray,duplex,paper\n1,false,*\n2,*,10\n");
    let model = Model::parse(&text).unwrap();
    let rows = jobs(&model, &Options::default());
    assert_eq!((rows.len(), &*rows[0].1, rows[0].3), (24, "10", 2));
    let warnings = model.warnings().unwrap();
    assert_eq!(&text[warnings[0].labels[0].span.range()], "1,false,*");
}

#[test]
fn faults_are_placed_and_explained() {
    for (head, tail, place, words) in [
        (ACTS, "duplx = true", "duplx", "did you mean `duplex`"),
        (ACTS, "paper = leter", "leter", "did you mean `letter`"),
        (ACTS, "paper", "paper", "not a boolean"),
        (ACTS, "copies = many", "many", "no parameter"),
        (ACTS, "duplex => duplex => duplex", "=>", "parentheses"),
        (ACTS, "(duplex", "(", "never closed"),
        (ACTS, "duplex tray", "tray", "an operator"),
        (ACTS, "[Constrains]", "[Constrains]", "did you mean `Constraint`"),
        (ACTS, "[Test Set]\npaper\na5", "a5", "no value"),
        (CTWEDGE, "# duplex", "#", "does not end"),
        ("Model m Parameters: n: ", "[0 .. 999999999999]", "[0 .. 999999999999]", "limit"),
        ("Model m Parameters: n: ", "Integer", "Integer", "`Boolean`"),
    ] {
        let error = Model::parse(&format!("{head}{tail}")).unwrap_err();
        let first = &error.diagnostics()[0];
        assert_eq!(&error.text()[first.labels[0].span.range()], place, "{error}");
        assert!(first.to_string().contains(words), "{error}");
    }
}

#[test]
fn chains_may_be_nested_deeply_but_alternations_may_not() {
    let nested = |depth, open: &str, close: &str| {
        Model::parse(&format!("{ACTS}{}duplex{}", open.repeat(depth), close.repeat(depth)))
    };
    for (open, close) in [("(", " || tray = 1)"), ("(tray = 1 || ", ")")] {
        assert!(nested(20_000, open, close).unwrap().generate().is_ok());
    }
    assert!(nested(45, "(tray = 1 <=> !", ")").unwrap().generate().is_ok());
    assert!(nested(100_000, "!(", ")").unwrap_err().to_string().contains("nested more than 100"));
}

#[test]
fn mangled_models_are_read_or_refused_with_a_reason() {
    let constraint = "duplex && paper != a4 => copies * 2 > tray";
    let texts = [
        format!("{ACTS}{constraint}\n[Test Set]\ntray,paper\n1,*"),
        format!("{CTWEDGE}# {constraint} #"),
    ];
    runner(2000).check(|source| {
        let text = mangled(&texts[source.draw(0..2)], "[](){}\"#:,;.<>=!-*/é\n 0", source);
        match Model::parse(&text)
            .and_then(|model| model.generate_with(&Options::default().effort(Effort::Fast)))
        {
            Ok(suite) => assert!(!suite.is_empty(), "{text}"),
            Err(error) => assert!(!error.to_string().is_empty(), "{text}"),
        }
    });
}

#[test]
fn an_accent_may_be_a_character_of_its_own() {
    let model = Model::parse(
        "Model m Parameters: thé: {café, x} Constraints: # the\u{301} = cafe\u{301} #",
    );
    assert_eq!(
        Vec::from_iter(model.unwrap().generate().unwrap().rows().map(|row| row[0].to_string())),
        ["café"]
    );
}

#[test]
fn quotes_keep_a_value_whole() {
    let values = |text: &str| {
        let suite = Model::parse(text).unwrap().generate().unwrap();
        let mut values: Vec<_> = suite.rows().map(|row| row[0].to_string()).collect();
        values.sort();
        values
    };
    let ctwedge = "Model m Parameters: os: {'Win 10', 'C #', it's} Constraints: # os != 'C #' #";
    assert_eq!(values(ctwedge), ["Win 10", "it's"]);
    let acts = "[Parameter]\np (enum) : \"a,b\", \"c;d\", --e, \"f -- g\", 5\" disk";
    assert_eq!(values(acts), ["--e", "5\" disk", "a,b", "c;d", "f -- g"]);
    let error = Model::parse("[Parameter]\np (enum) : a, b -- note").unwrap_err();
    assert!(error.to_string().contains("a comment cannot follow a value"), "{error}");
}
