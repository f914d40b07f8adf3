//! Short texts that stand for too much, and long ones that are only long.

use pairwise_core::{Effort, ErrorKind, MAX_MODEL_BYTES, Model, Options};

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn switches(count: usize) -> String {
    repeated(count, |at| format!("P{at}: 0, 1\n"))
}

#[test]
fn each_limit_is_named_when_it_is_passed() {
    let ranges = |count| {
        format!("[Parameter]\n{}", repeated(count, |at| format!("P{at} (int): 1..99999\n")))
    };
    let long = "x".repeat(1 << 20);
    for (text, words) in [
        (" ".repeat(MAX_MODEL_BYTES + 1), "16 MiB"),
        (switches(20_001), "20000 parameters"),
        (ranges(1000), "1000000 values"),
        (format!("A: {long}\nB: {}x", "<A>, ".repeat(1000)), "16 MiB of values"),
        (switches(2) + &"{P0, P1}\n".repeat(1001), "1000 sub-models"),
        (format!("A: {long}, y\n[A] LIKE \"*{}y\";", &long[..9999]), "up to here"),
        (ranges(2) + "[Constraint]\n" + &"P0 * P1 < 9\n".repeat(9), "4194304 cases"),
        (ranges(2), "9999800001 tuples"),
        (ranges(2).replace("99999", "9000"), "81000000 rows or more of 2 parameters"),
        (repeated(101, |at| format!("P{at}: x\n")), "the limit is 100"),
    ] {
        let error = Model::parse(&text)
            .and_then(|model| model.generate_with(&Options::default().order(model.max_order())))
            .unwrap_err();
        assert!(
            error.kind() == ErrorKind::TooLarge && error.to_string().contains(words),
            "{error}"
        );
    }
}

#[test]
fn reading_stops_at_a_hundred_errors() {
    for text in ["x\n".repeat(9999), switches(1) + &"[Q] = 1 OR ".repeat(9999) + "[P0] = 1;"] {
        let error = Model::parse(&text).unwrap_err();
        assert_eq!(error.diagnostics().len(), 100);
        assert!(error.diagnostics()[99].to_string().contains("reading stopped"));
    }
}

#[test]
fn a_set_may_be_as_long_as_its_parameter() {
    let list = |step| repeated(20_000 / step, |at| format!("{}, ", at * step));
    let model = Model::parse(&format!("A: {}-1\n[A] IN {{{}}};", list(1), list(2))).unwrap();
    assert_eq!(model.generate().unwrap().len(), 10_000);
}

#[test]
fn a_rule_over_thousands_of_parameters_needs_little_stack() {
    let model = Model::parse(&repeated(5000, |at| format!("P{at}: 0, ~1\n"))).unwrap();
    // Only one negative value is allowed, so the last has to give way to the first.

    let lone = |at: usize| (0..5000).map(move |column| (column == at).then_some(1));
    let small = std::thread::Builder::new().stack_size(128 << 10);

    let started = small.spawn(move || model.starting_with([lone(4999), lone(0)]).unwrap().1);
    assert!(started.unwrap().join().unwrap().is_empty());
}

#[test]
fn rows_that_refuse_most_tuples_still_give_a_complete_suite() {
    let options = Options::default().effort(Effort::Fast);
    let model = Model::parse(&format!(
        "{}{}0 <= 3;",
        switches(60),
        repeated(60, |at| format!("[P{at}] + "))
    ))
    .unwrap();
    assert!(model.verify(&model.generate_with(&options).unwrap(), &options).unwrap().is_complete());
}

#[test]
fn single_valued_parameters_cost_nothing_at_a_high_order() {
    let constants = repeated(30, |at| format!("C{at}: x\n"));
    let model = Model::parse(&format!("{constants}{}[P0] <= [P1];", switches(2))).unwrap();
    let summary = model.generate_with(&Options::default().order(16)).unwrap().summary();
    // The ways to choose 16, 15 and 14 of the 30, with none, one and both of the switches.
    let (outer, middle) = (145_422_675, 155_117_520);
    assert_eq!(summary.rows, 3);
    assert_eq!((summary.covered, summary.impossible), (outer + 4 * middle + 3 * outer, outer));
}

#[test]
fn tall_suites_of_mixed_sizes_come_within_one_per_cent_of_the_bound() {
    let list = |size: usize| repeated(size - 1, |at| format!("{at}, ")) + "last";
    let sizes = [12, 9, 5, 4, 4, 2, 2];
    let text = repeated(sizes.len(), |at| format!("P{at}: {}\n", list(sizes[at])));
    let (model, options) = (Model::parse(&text).unwrap(), Options::default().order(4));
    let suite = model.generate_with(&options.clone().effort(Effort::Fast)).unwrap();
    assert!(model.verify(&suite, &options).unwrap().is_complete());
    assert!(suite.len() <= 12 * 9 * 5 * 4 * 101 / 100, "{}", suite.len());
}
