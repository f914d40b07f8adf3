//! Comparing with a reference.

use pattern_match::{Diff, ErrorKind, Place, Tolerance};

use crate::properties::check;

fn within(relative: f64, absolute: f64) -> Tolerance {
    Tolerance { relative, absolute }
}

fn passes(diff: &Diff, reference: &str, output: &str) -> bool {
    diff.compare(reference.as_bytes(), output.as_bytes()).unwrap().passes()
}

#[test]
fn without_a_tolerance_numbers_are_equal_in_value() {
    for (reference, output, expected) in [
        ("x = 1.50\n\ny 2", "\u{feff}x=+1.5e0\r\n y\t2.\r\n\r\n", true),
        ("1.0D+02 1.0-100 0.25+105 .5", "100 1e-100 2.5E104 0.5", true),
        ("1.0E+00-2.0E+00", "1 -2", true),
        ("-0.0 NaN -nan inf", "0 nan NaN +Infinity", true),
        ("nan", "0", false),
        ("nan", "inf", false),
        ("inf", "-inf", false),
        ("inf", "1e999", false),
        ("1e400", "2e400", false),
        ("1e-400", "0", false),
        ("9007199254740993", "9007199254740992", false),
        ("0.1", "0.10000000000000000000000000000000000000000001", false),
        ("v1.10 1.10.2", "v1.1 1.1.2", false),
        ("a b", "ab", false),
        ("1 2", "12", false),
        ("1 2", "1\n2", false),
        ("1\n2", "1", false),
        ("1", "1\n2", false),
        ("1", "", false),
        ("info", "inf o", false),
    ] {
        assert_eq!(passes(&Diff::default(), reference, output), expected, "{reference} / {output}");
    }
}

#[test]
fn either_tolerance_is_enough_but_not_for_nan_or_text() {
    let diff = Diff::new(within(0.01, 0.1));
    for (reference, output, expected) in [
        ("1.0", "1.1", true),
        ("1.0", "1.1000000000000001", false),
        ("100ms", "101ms", true),
        ("100", "101.001", false),
        ("1e400", "1.001e400", true),
        ("1e308", "-1e308", false),
        ("1", "nan", false),
        ("inf", "1e308", false),
        ("node100", "node101", false),
        ("1000a3", "1001a3", false),
        ("1.5", "*****", false),
    ] {
        assert_eq!(passes(&diff, reference, output), expected, "{reference} / {output}");
    }
}

#[test]
fn agrees_with_integer_arithmetic() {
    check(|source| {
        let (a, gap) = (source.draw(-2000..2000i64), source.draw(-30..30i64));
        let (percent, most, power) =
            (source.draw(0..4i64), source.draw(0..30i64), source.draw(-300..300i32));
        let tolerance = within(percent as f64 / 100.0, format!("{most}e{power}").parse().unwrap());
        let texts = [format!("{a}e{power}"), format!("{}000.D{:+}", a + gap, power - 3)];
        let expected = gap.abs() <= most || 100 * gap.abs() <= percent * a.abs();
        assert_eq!(
            passes(&Diff::new(tolerance), &texts[0], &texts[1]),
            expected,
            "{texts:?} {tolerance:?}"
        );
    });
}

#[test]
fn rules_hold_only_in_their_places() {
    let reference =
        "on host-a\n# step energy wall\n1 -1.5 0.1\n2 -1.6 0.2\ntotal energy = -3.1 eV\n";
    let name = |name: &str| Place::Name(name.into());
    let loose = |place| Diff::default().tolerance(place, within(0.0, 0.5));
    let ignoring = |place| Diff::default().ignore(place);
    for (diff, free, fixed) in [
        (loose(name("energy")), ["-1.6", "-1.7"], ["0.2", "0.3"]),
        (loose(name("total energy")), ["-3.1", "-3.2"], ["-1.6", "-1.7"]),
        (loose(Place::Columns(3..=3)), ["0.2", "0.3"], ["-1.6", "-1.7"]),
        (loose(Place::Lines(4..=5)), ["0.2", "0.3"], ["0.1", "0.2"]),
        (ignoring(name("wall")), ["0.2", "n/a"], [" 0.2", ""]),
        (ignoring(name("wall")), ["0.1", "9"], ["-3.1", "-3.2"]),
        (ignoring(name("total energy")), ["-3.1", "7"], ["eV", "J"]),
        (ignoring(Place::Lines(1..=1)), ["host-a", "b c"], ["on host-a\n", ""]),
        (Diff::default().ignore_matching("host"), ["on host-a", "host\nhost"], ["0.1", "0.2"]),
    ] {
        assert!(passes(&diff, reference, &reference.replace(free[0], free[1])), "{diff:?}");
        assert!(!passes(&diff, reference, &reference.replace(fixed[0], fixed[1])), "{diff:?}");
    }
}

#[test]
fn csv_is_compared_cell_by_cell() {
    let diff = Diff::default().csv(None).ignore(Place::Name("run time".into()));
    let reference = "name,run time,x\n\"a, \"\"b\"\"\nc\",1,2.0\nd,,\n";
    assert!(passes(
        &diff,
        reference,
        "\"name\",run time,x\r\n\"a, \"\"b\"\"\r\nc\",,\"2\"\r\nd,9,\r\n"
    ));
    for (old, new) in [("2.0", "2.1"), ("d,,", "d,"), ("d,,", "d,,0"), ("run time", "t")] {
        assert!(!passes(&diff, reference, &reference.replace(old, new)), "{new}");
    }
    let plain = Diff::default().csv(None);
    assert!(
        passes(&plain, "a;b\n1,50;2", "a;b\n1,5;2") && !passes(&plain, "a;b\n1,05;2", "a;b\n1,5;2")
    );
}

#[test]
fn a_comparison_of_nothing_is_an_error() {
    let all = Place::Lines(1..=usize::MAX);
    for (diff, text) in [
        (Diff::default(), ""),
        (Diff::default(), " \n"),
        (Diff::default().ignore(all), "1"),
        (Diff::default().ignore_matching("1"), "1"),
        (Diff::default().tolerance(Place::Name("enrgy".into()), within(0.0, 0.0)), "energy 1"),
        (Diff::new(within(f64::NAN, 0.0)), "1"),
        (Diff::new(within(0.0, -1.0)), "1"),
    ] {
        let error = diff.compare(text.as_bytes(), text.as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Rule, "{diff:?}");
    }
}

#[test]
fn the_report_counts_all_and_shows_the_worst() {
    let table =
        |step: usize| (0..100).map(move |at| format!("{at},{}\n", 1000 + at * 37 % 100 * step));
    let [reference, output] = [0, 1].map(|step| format!("n,v\n{}", String::from_iter(table(step))));
    let diff = Diff::new(within(0.0, 9.5)).csv(None);
    let report = diff.compare(reference.as_bytes(), output.as_bytes()).unwrap().to_string();
    let lines: Vec<_> = report.lines().collect();
    assert_eq!(lines[0], "the output differs from the reference in 90 of 200 numbers");
    assert_eq!(
        lines[2],
        "line 29, column 2 (v): expected 1000, found 1099: absolute error 9.90e1, relative 9.90e-2"
    );
    assert_eq!(lines.len(), 7);
}
