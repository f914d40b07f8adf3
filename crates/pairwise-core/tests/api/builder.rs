use std::{ops::ControlFlow, time::Duration};

use pairwise_core::{Effort, ErrorKind, Model, ModelBuilder, Options};

/// Has no traits but the one that the test needs.
#[derive(PartialEq)]
struct Opaque(u8);

fn cube() -> ModelBuilder<i32> {
    Model::builder().parameter("a", 0..3).parameter("b", 0..3).parameter("c", 0..3)
}

#[test]
fn values_need_no_traits() {
    let builder = Model::builder().parameter("a", [0, 1].map(Opaque)).parameter("b", [Opaque(2)]);
    let suite = builder.exclude([("a", Opaque(0))]).build().unwrap().generate().unwrap();
    assert_eq!(suite.rows().map(|row| (row["A"].0, row[1].0)).collect::<Vec<_>>(), [(1, 2)]);
}

#[test]
fn the_order_runs_from_one_to_the_full_product() {
    let model = cube().build().unwrap();
    let rows = |order| model.generate_with(&Options::default().order(order)).map(|s| s.len());
    assert_eq!((rows(1).unwrap(), rows(3).unwrap()), (3, 27));
    assert!([0, 4].iter().all(|&order| rows(order).unwrap_err().kind() == ErrorKind::Options));
    assert_eq!(Model::builder().parameter("a", 0..5).build().unwrap().generate().unwrap().len(), 5);
}

#[test]
fn every_fault_is_reported() {
    let error = cube()
        .parameter("none", [])
        .group(["a", "b"], 3)
        .group(["a", "y"], 1)
        .exclude([("a", 9)])
        .require([("z", 0)])
        .constraint_fn(["none"], |_| true)
        .constraint("[a] = [none] + 1; [b] = 1")
        .build()
        .unwrap_err();
    assert_eq!((error.kind(), error.diagnostics().len()), (ErrorKind::Model, 6), "{error}");
}

#[test]
fn a_clash_names_each_kind_of_constraint() {
    let builder = cube().constraint("[c] > 0").exclude([("a", 2)]).constraint("[a] > [b]");
    let error = builder.constraint_fn(["b"], |[&b]| b > 0).build().unwrap().generate().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsatisfiable);
    let shown = error.to_string();
    for part in ["3 constraints", "[a] > [b]", "exclusion over `a`", "closure over `b`"] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn required_rows_must_be_valid_and_present() {
    let forbidden = cube().constraint("[a] <= [b]").require([("b", 0), ("a", 1)]).build().unwrap();
    assert_eq!(forbidden.generate().unwrap_err().kind(), ErrorKind::RequiredRow);
    let model = cube().require([("a", 0), ("b", 1)]).build().unwrap();
    let diagonal = [[0; 3], [1; 3], [2; 3]];
    let coverage = model.verify_rows(diagonal, &Options::default().order(1)).unwrap();
    assert_eq!((coverage.missing, coverage.is_complete()), (0, false));
    assert_eq!(coverage.missing_required, [0]);
}

#[test]
fn a_suite_is_judged_against_a_changed_model() {
    let (suite, options) = (cube().build().unwrap().generate().unwrap(), Options::default());
    let wider = Model::builder().parameter("C", 0..4).parameter("a", (0..3).rev()).build().unwrap();
    let coverage = wider.verify(&suite, &options).unwrap();
    assert_eq!(coverage.missing, 3);
    assert!(coverage.missing_tuples.iter().all(|tuple| tuple.contains(&("C", &3))));
    for rows in [[vec![0]], [vec![0, 0, 0]], [vec![0, 7]]] {
        assert_eq!(wider.verify_rows(rows, &options).unwrap_err().kind(), ErrorKind::Suite);
    }
}

#[test]
fn a_row_is_found_or_its_obstacles_are() {
    let model = cube().constraint("[a] < [b]").constraint("[b] < [c]").build().unwrap();
    assert!(model.row_with([("b", 1)]).unwrap().values().eq(&[0, 1, 2]));
    let error = model.row_with([("b", 2)]).unwrap_err();
    let [label] = &error.diagnostics()[0].labels[..] else { panic!("{error}") };
    assert_eq!(&error.text()[label.span.range()], "[b] < [c]");
}

fn wide(width: usize, size: i32) -> ModelBuilder<i32> {
    (0..width)
        .fold(Model::builder(), |builder, index| builder.parameter(format!("p{index}"), 0..size))
}

#[test]
fn a_sum_over_thirty_parameters_is_solved() {
    let sum: Vec<_> = (0..30).map(|index| format!("[p{index}]")).collect();
    let model = wide(30, 4).constraint(&format!("{} <= 50", sum.join(" + "))).build().unwrap();
    let suite = model.generate_with(&Options::default().effort(Effort::Fast)).unwrap();
    assert!(suite.rows().all(|row| row.values().sum::<i32>() <= 50));
    assert_eq!(suite.summary().covered, 435 * 16);
    assert!(model.verify(&suite, &Options::default()).unwrap().is_complete());
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let error = wide(100, 10).build().unwrap().generate_with(&Options::default().order(6));
    assert!(error.unwrap_err().to_string().contains("1192052400000000 tuples"));
    let error = wide(3, 1000).constraint_fn(["p0", "p1", "p2"], |_| true).build().unwrap_err();
    assert!(error.to_string().contains("more than 4194304 cases"));
}

#[test]
fn best_effort_finishes_a_suite_even_without_time() {
    let model = wide(12, 6).build().unwrap();
    let options = Options::default().effort(Effort::Best).time(Duration::ZERO);
    assert!(model.verify(&model.generate_with(&options).unwrap(), &options).unwrap().is_complete());
}

#[test]
fn stopping_before_any_suite_is_an_error() {
    let model = wide(40, 6).parameter("odd", 0..5).build().unwrap();
    let stopped = model.generate_observed(&Options::default().order(3), |_| ControlFlow::Break(()));
    assert_eq!(stopped.err().map(|error| error.kind()), Some(ErrorKind::Interrupted));
}

#[test]
fn an_error_numbers_the_constraints_at_fault() {
    let model = Model::builder()
        .parameter("a", [0, 1])
        .parameter("b", [0, 1])
        .exclude([("a", 0), ("b", 0)])
        .constraint_slice_fn(&["b", "a"], |values| values != [&0, &1])
        .build()
        .unwrap();
    assert_eq!(model.row_with([("a", 1), ("b", 0)]).unwrap_err().constraints(), [1]);
    assert_eq!(model.row_with([("b", 0)]).unwrap_err().constraints(), [0, 1]);
}

#[test]
fn best_effort_ends_by_the_given_clock() {
    use std::sync::atomic::{AtomicU64, Ordering};
    use std::time::Duration;

    static HOURS: AtomicU64 = AtomicU64::new(0);
    let clock = || Duration::from_secs(3600 * HOURS.fetch_add(1, Ordering::Relaxed));
    let model = (0..12).fold(Model::builder(), |model, n| model.parameter(n.to_string(), 0..6));
    let options = Options::default().effort(Effort::Best).clock(clock);
    model.build().unwrap().generate_with(&options.time(Duration::from_secs(7200))).unwrap();
    assert!(HOURS.load(Ordering::Relaxed) > 2);
}
