//! How small suites are, and in what order their rows come.

use std::collections::BTreeSet;

use pairwise_core::{Effort, Model, Options, Value};

/// So many parameters of each size, then some more text.
fn model(shape: &[(usize, usize)], rest: &str) -> Model<Value> {
    let sizes = shape.iter().flat_map(|&(size, count)| vec![size; count]);
    let values =
        |size: usize| (0..size).map(|value| value.to_string()).collect::<Vec<_>>().join(", ");
    let text: String =
        sizes.enumerate().map(|(column, size)| format!("P{column}: {}\n", values(size))).collect();
    Model::parse(&(text + rest)).unwrap()
}

#[test]
fn default_effort_reaches_known_sizes() {
    for (shape, order, most, optimal) in [
        (&[(3, 4)][..], 2, 9, true),
        (&[(3, 13)], 2, 15, false),
        (&[(2, 100)], 2, 10, true),
        (&[(10, 20)], 2, 155, false),
        (&[(4, 15), (3, 17), (2, 29)], 2, 30, false),
        (&[(8, 1), (7, 7), (2, 10)], 2, 56, true),
        (&[(6, 4)], 3, 216, true),
        (&[(5, 6), (2, 3)], 3, 125, true),
    ] {
        let (model, options) = (model(shape, ""), Options::default().order(order));
        let suite = model.generate_with(&options).unwrap();
        assert!(
            suite.len() <= most && suite.summary().optimal == optimal,
            "{shape:?}: {}",
            suite.summary()
        );
        assert!(model.verify(&suite, &options).unwrap().is_complete());
    }
}

#[test]
fn two_more_switches_than_the_order_are_optimal_at_any_effort() {
    for (order, rows) in [(4, 21), (5, 42), (8, 341), (11, 2730)] {
        for effort in [Effort::Fast, Effort::Default] {
            let options = Options::default().order(order).effort(effort);
            let model = model(&[(2, order + 2)], "");
            let suite = model.generate_with(&options).unwrap();
            assert!(suite.len() == rows && suite.summary().optimal, "{}", suite.summary());
            assert!(model.verify(&suite, &options).unwrap().is_complete());
        }
    }
}

/// Each of these has six parameters, but only five that vary freely, so 16 rows do at order 4.
#[test]
fn the_bound_for_switches_counts_only_free_ones() {
    for model in [model(&[(2, 5), (1, 1)], ""), model(&[(2, 6)], "[P0] = [P1];")] {
        let options = Options::default().order(4);
        let suite = model.generate_with(&options).unwrap();
        assert_eq!(suite.summary().lower_bound, 16);
        assert!(model.verify(&suite, &options).unwrap().is_complete());
    }
}

#[test]
fn each_row_covers_at_least_as_much_anew_as_any_later_one_would() {
    let suite = model(&[(5, 3), (3, 6)], "[P0] <> [P1];").generate().unwrap();
    let pairs = |row: Vec<usize>| {
        (0..9)
            .flat_map(|b| (0..b).map(move |a| (a, b)))
            .map(|(a, b)| (a, b, row[a], row[b]))
            .collect()
    };
    let mut rows: Vec<BTreeSet<_>> =
        suite.rows().map(|row| pairs(row.indices().collect())).collect();
    while let Some((first, later)) = rows.split_first() {
        assert!(later.iter().all(|row| row.len() <= first.len()));
        rows = later.iter().map(|row| row - first).collect();
    }
}

#[test]
fn an_exact_sum_over_many_parameters_is_solved() {
    let sum: Vec<_> = (0..24).map(|column| format!("[P{column}]")).collect();
    let model = model(&[(4, 24)], &format!("{} = 16;", sum.join(" + ")));
    let suite = model.generate().unwrap();
    assert!(suite.rows().all(|row| row.indices().sum::<usize>() == 16));
    assert!(model.verify(&suite, &Options::default()).unwrap().is_complete());
}

#[test]
fn long_chains_and_sums_that_share_parameters_are_solved() {
    let chain: String = (0..13).map(|c| format!("[P{c}] <= [P{}];", c + 1)).collect();
    let sum = |factors: usize| {
        (0..14).map(|c| format!("{} * [P{c}]", 1 + c % factors)).collect::<Vec<_>>().join(" + ")
    };
    let sums = format!("{} = 26; NOT {} > 48; [P0] = 1 OR [P13] <> 2;", sum(1), sum(3));
    for model in [model(&[(14, 14)], &chain), model(&[(5, 14)], &sums)] {
        let suite = model.generate().unwrap();
        let coverage = model.verify(&suite, &Options::default()).unwrap();
        assert!(coverage.is_complete() && coverage.impossible == suite.summary().impossible);
    }
}

#[test]
fn a_sub_model_acts_as_one_parameter() {
    let suite = model(&[(3, 4), (2, 2)], "{P0, P1, P2, P3} @ 2").generate().unwrap();
    let rows: Vec<Vec<_>> = suite.rows().map(|row| row.indices().collect()).collect();
    let distinct = |columns: &[usize]| {
        BTreeSet::from_iter(rows.iter().map(|row| Vec::from_iter(columns.iter().map(|&c| row[c]))))
            .len()
    };
    assert_eq!(
        [
            distinct(&[0, 1, 2, 3]),
            distinct(&[0, 1, 2, 3, 4]),
            distinct(&[0, 1, 2, 3, 5]),
            rows.len()
        ],
        [9, 18, 18, 18]
    );
}

#[test]
fn weights_fill_the_cells_that_coverage_leaves_open() {
    let model = model(&[(10, 2)], "Disk: ssd (50), hdd");
    let suite = model.generate().unwrap();
    assert!(suite.rows().filter(|row| row["Disk"] == "ssd").count() >= 80);
    assert!(suite.len() == 100 && model.verify(&suite, &Options::default()).unwrap().is_complete());
}
