//! What the default search reaches.

use propgen::prelude::*;

use crate::brief;

#[cfg(feature = "regex")]
fn count<T>(generator: impl Generator<Value = T>, holds: impl Fn(&T) -> bool) -> usize {
    generator.samples(1).take(20_000).filter(holds).count()
}

#[test]
fn text_holds_limits_runs_and_tokens() {
    let texts = Vec::from_iter(any::<String>().samples(1).take(20_000));
    let bytes = Vec::from_iter(
        any::<Vec<u8>>()
            .samples(1)
            .take(20_000)
            .map(|it| String::from_utf8_lossy(&it).into_owned()),
    );
    for word in [
        "true",
        "null",
        "NaN",
        "0x",
        "18446744073709551615",
        "2147483648",
        "{}",
        "://",
        &"0".repeat(20),
    ] {
        for all in [&texts, &bytes] {
            assert!(all.iter().filter(|text| text.contains(word)).count() >= 3, "{word}");
        }
    }
}

#[cfg(feature = "regex")]
#[test]
fn a_regex_has_the_bias_of_a_string() {
    let has_zeros = |text: &String| text.starts_with("0000000000");
    let (pattern, range) =
        (count(regex("[0-9]{20}"), has_zeros), count(string('0'..='9', 20), has_zeros));
    assert!(range > 50 && pattern > range / 2, "{pattern} {range}");
    assert!(count(regex(r"v\d+"), |text| text == "v4294967296") > 3);
    assert!(count(regex(r"\PC*"), |text| text.contains("://")) > 20);
}

#[test]
fn phrases_keep_to_lengths_and_alphabets() {
    brief(1).cases(3000).max_size(9).check(|s| {
        let (digits, bytes) = s.draw((string('0'..='7', 3..=12), vec(any::<u8>(), 5..7)));
        assert!((3..=12).contains(&digits.len()) && digits.chars().all(|it| it.is_digit(8)));
        assert!((5..7).contains(&bytes.len()));
        assert!(s.any::<String>().chars().count() <= 9 && s.any::<Vec<i8>>().len() <= 9);
    });
}

#[propgen::test(seed = 1, cases = 10_000, no_shrink)]
#[should_panic]
fn a_propertys_own_words_occur(text: String) {
    assert!(!text.starts_with("BEGIN TRANSACTION"));
}

#[propgen::test(seed = 1, cases = 10_000, no_shrink)]
#[should_panic]
fn a_propertys_own_numbers_and_bytes_occur(number: i64, bytes: Vec<u8>) {
    assert!(number != -7_654_321_987 || !bytes.starts_with(b"\x89PNG"));
}

fn is_command(text: &str) -> bool {
    text.contains("@@frobnicate")
}

#[propgen::test(seed = 1, cases = 50_000, no_shrink)]
#[should_panic]
fn words_of_the_code_under_test_occur(text: String) {
    assert!(!is_command(&text));
}

#[propgen::test(seed = 1, cases = 3000, regressions = false)]
fn splices_keep_to_lengths_and_alphabets(
    #[with(string('a'..='f', 3..=12))] text: String,
    #[with(vec(any(), 5..7))] bytes: Vec<u8>,
) {
    assert!((3..=12).contains(&text.len()) && text.chars().all(|it| ('a'..='f').contains(&it)));
    assert!((5..7).contains(&bytes.len()));
}

#[test]
fn a_target_on_a_length_climbs_but_keeps_its_cases_small() {
    let mut lengths = Vec::new();
    _ = brief(1).cases(400).run(|s| {
        let length = s.any::<Vec<Vec<(bool, bool)>>>().concat().len();
        lengths.push(length);
        target(length);
    });
    let mut last = lengths.split_off(lengths.len() - 100);
    last.sort();
    assert!((500..3000).contains(&last[50]), "{last:?}");
}

#[test]
fn a_dictionary_adds_words() {
    let finds =
        |runner: Runner| !runner.cases(2000).run(|s| !s.any::<String>().contains("xyzzy")).passed();
    assert!(finds(brief(1).dictionary(["xyzzy"])) && !finds(brief(1)));
}

#[test]
fn a_target_leads_where_chance_does_not() {
    for seed in 0..3 {
        let finds = |is_guided: bool| {
            let report = brief(seed).no_shrink().cases(10_000).run(|s| {
                let digits = s.draw(vec(0..10, 12));
                let right = digits
                    .iter()
                    .zip([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8])
                    .filter(|(a, b)| *a == b)
                    .count();
                if is_guided {
                    target(right);
                }
                right < 12
            });
            !report.passed()
        };
        assert!(finds(true) && !finds(false));
    }
}

#[test]
fn a_targeted_run_reports_its_best_and_is_the_same_on_threads() {
    let property = |s: &mut Source| {
        [f64::NAN, -(s.draw(0.0..1e6) - 777.0f64).abs()].into_iter().for_each(target)
    };
    let report = brief(1).cases(2000).run(property);
    assert!(report.cases == 2000 && report.best_score.unwrap() > -1.0, "{report}");
    assert_eq!(brief(1).cases(2000).run_parallel(2, property), report);
}

#[test]
fn mutants_neither_hide_a_starved_run_nor_loop_on_a_small_domain() {
    let starved = brief(1).cases(1000).run(|s| {
        assume(s.any::<(u64, Vec<u8>)>().0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58 == 9)
    });
    assert_eq!(starved.outcome, propgen::Outcome::GaveUp);
    let small = brief(1).cases(1000).run(|s| assume(s.any()));
    assert!(small.passed() && small.cases == 1000);
}
