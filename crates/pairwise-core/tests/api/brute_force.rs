//! Holds the parser, the generators and the verifier against a listing of every row.

use std::collections::BTreeSet;

use pairwise_core::{Effort, ErrorKind, Model, ModelBuilder, Options, Row, Value};

use crate::random_model::{RandomModel, random_model, runner, spelling};

type Rows = Vec<Vec<usize>>;

fn all_rows(sizes: &[usize]) -> Rows {
    sizes.iter().fold(vec![Vec::new()], |rows, &size| {
        rows.iter().flat_map(|row| (0..size).map(move |i| [&row[..], &[i]].concat())).collect()
    })
}

fn valid_rows(model: &RandomModel) -> Rows {
    let mut rows = all_rows(&model.sizes);
    rows.retain(|row| model.tests.iter().all(|test| test(row)));
    rows
}

fn tuples(model: &RandomModel, rows: &[Vec<usize>]) -> BTreeSet<(u32, usize)> {
    let mut tuples = BTreeSet::new();
    for row in rows {
        // A row with a negative value covers only tuples that hold it.
        let negative: u32 =
            (0..row.len()).filter(|&c| model.negative[c] && row[c] == 1).map(|c| 1 << c).sum();
        for &set in model.sets.iter().filter(|&&set| set & negative == negative) {
            let chosen = (0..row.len()).filter(|column| set >> column & 1 == 1);
            tuples.insert((set, chosen.fold(0, |number, column| number * 4 + row[column])));
        }
    }
    tuples
}

fn indices<'a>(rows: impl IntoIterator<Item = Row<'a, Value>>) -> Rows {
    rows.into_iter().map(|row| row.indices().collect()).collect()
}

#[test]
fn suites_and_lazy_rows_are_valid_and_complete() {
    runner(400).require("satisfiable", 0.6).check(|source| {
        let random = random_model(source);
        let (text, valid) = (&random.text, valid_rows(&random));
        let model = Model::parse(text).unwrap();
        let effort = if source.chance(0.2) { Effort::Default } else { Effort::Fast };
        let options =
            Options::default().order(random.order).effort(effort).seed(source.any::<u64>());
        if valid.is_empty() {
            let error = model.generate_with(&options).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsatisfiable, "{text}");
            return;
        }
        propgen::tag("satisfiable");
        let suite = model.generate_with(&options).unwrap();
        let lazy = model.lazy_rows(&options.clone().candidates(source.draw(1..=4))).unwrap();
        for rows in [indices(&suite), indices(lazy.map(Result::unwrap))] {
            assert!(rows.iter().all(|row| valid.binary_search(row).is_ok()), "{text}");
            assert_eq!(tuples(&random, &rows), tuples(&random, &valid), "{text}");
            assert!(suite.summary().lower_bound <= rows.len(), "{text}");
        }
        let (coverage, summary) = (model.verify(&suite, &options).unwrap(), suite.summary());
        assert!(coverage.is_complete(), "{text}");
        assert_eq!((coverage.covered, coverage.impossible), (summary.covered, summary.impossible));

        let cells = random.sizes.iter().enumerate().flat_map(|(c, &n)| (0..n).map(move |i| (c, i)));
        let dead = cells.filter(|&(c, i)| valid.iter().all(|row| row[c] != i)).count();
        let warnings = model.warnings().unwrap();
        assert_eq!(warnings.iter().filter(|w| w.message.contains("never")).count(), dead, "{text}");
    });
}

#[test]
fn the_verifier_judges_any_rows_as_brute_force_does() {
    runner(400).check(|source| {
        let random = random_model(source);
        let (text, valid) = (&random.text, valid_rows(&random));
        if valid.is_empty() {
            return;
        }
        let model = Model::parse(text).unwrap();
        let options = Options::default().order(random.order);
        let step = [1, 3, 7, 29][source.draw(0..4)];
        let mut rows: Rows = all_rows(&random.sizes).into_iter().step_by(step).collect();
        let coverage = model
            .verify_indices(rows.iter().map(|row| row.iter().copied().map(Some)), &options)
            .unwrap();

        let broken: BTreeSet<_> =
            (0..rows.len()).filter(|&row| valid.binary_search(&rows[row]).is_err()).collect();
        assert_eq!(
            BTreeSet::from_iter(coverage.violations.iter().map(|v| v.row)),
            broken,
            "{text}"
        );
        assert!(
            coverage.violations.iter().all(|v| !random.tests[v.constraint](&rows[v.row])),
            "{text}"
        );

        let open = |rows: &[Vec<usize>]| -> Vec<Vec<_>> {
            rows.iter().map(|row| row.iter().copied().map(Some).collect()).collect()
        };
        let curve = model.coverage_curve(open(&rows), &options).unwrap();
        for last in [source.draw(0..rows.len()), rows.len() - 1] {
            let prefix = model.verify_indices(open(&rows[..=last]), &options).unwrap();
            assert_eq!(curve[last], prefix.covered, "{text}");
        }

        rows.retain(|row| valid.binary_search(row).is_ok());
        let (covered, possible) = (tuples(&random, &rows).len(), tuples(&random, &valid).len());
        assert!(!coverage.is_complete() || broken.is_empty() && covered == possible, "{text}");
        if !random.mixed && !random.negative.contains(&true) {
            assert_eq!(coverage.is_complete(), broken.is_empty() && covered == possible, "{text}");
            let all = tuples(&random, &all_rows(&random.sizes)).len();
            let counts = [coverage.covered, coverage.missing, coverage.impossible];
            assert_eq!(counts.map(|n| n as usize), [covered, possible - covered, all - possible]);
        }
    });
}

#[test]
fn closures_and_required_rows_hold() {
    runner(200).check(|source| {
        let mut random = random_model(source);
        let last = random.sizes.len() - 1;
        let allowed = |a: &str, b: &str| {
            let [a, b] = [a, b].map(|text| text.trim_start_matches('~'));
            !(a.len() + usize::from(a.as_bytes()[0] ^ b.as_bytes()[0])).is_multiple_of(3)
        };
        let test = move |row: &[usize]| allowed(&spelling(last, row[last]), &spelling(0, row[0]));
        random.tests.push(Box::new(test));
        let valid = valid_rows(&random);
        let Some(wanted) = valid.last() else { return };
        let declared = Model::parse(&random.text).unwrap();
        let value = |column: usize| declared.parameters()[column].values()[wanted[column]].clone();
        let model = ModelBuilder::parse(&random.text)
            .constraint_fn([&format!("P{last}"), "P0"], |[a, b]| allowed(a.as_str(), b.as_str()))
            .require([1, 0].map(|c| (format!("P{c}"), value(c))))
            .build()
            .unwrap();
        let options = Options::default().order(random.order).effort(Effort::Fast);
        let rows = indices(&model.generate_with(&options).unwrap());
        assert_eq!(rows[0][..2], wanted[..2]);
        assert!(rows.iter().all(|row| valid.binary_search(row).is_ok()), "{}", random.text);
        assert_eq!(tuples(&random, &rows), tuples(&random, &valid), "{}", random.text);
    });
}

#[test]
fn rows_do_not_depend_on_the_number_of_threads() {
    let mut text: String = (0..30).map(|column| format!("P{column}: 0, 1, 2\n")).collect();
    text += "[P0] + [P1] + [P2] < 5; IF [P3] = 1 THEN [P4] <> [P0];";
    let model = Model::parse(&text).unwrap();
    let rows = |threads| {
        let options = Options::default().order(3).seed(7);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let whole = |effort| model.generate_with(&options.clone().effort(effort)).unwrap();
            let lazy = model.lazy_rows(&options).unwrap().take(20).map(Result::unwrap);
            [indices(&whole(Effort::Fast)), indices(&whole(Effort::Default)), indices(lazy)]
        })
    };
    assert_eq!(rows(1), rows(4));
}

#[test]
fn extending_keeps_the_valid_rows_and_a_budget_is_kept() {
    runner(200).check(|source| {
        let random = random_model(source);
        let (text, valid) = (&random.text, valid_rows(&random));
        if valid.is_empty() {
            return;
        }
        let (model, options) =
            (Model::parse(text).unwrap(), Options::default().order(random.order));
        let old: Rows = all_rows(&random.sizes).into_iter().step_by(37).collect();
        let given = |rows: &Rows| {
            model.extending(rows.iter().map(|row| row.iter().copied().map(Some))).unwrap()
        };
        let (extending, left_out) = given(&old);
        let rows = indices(&extending.generate_with(&options).unwrap());
        let kept: Rows = old.iter().filter(|row| valid.contains(row)).cloned().collect();
        assert_eq!(
            (&rows[..kept.len()], left_out.len()),
            (&kept[..], old.len() - kept.len()),
            "{text}"
        );
        assert_eq!(tuples(&random, &rows), tuples(&random, &valid), "{text}");
        assert_eq!(indices(&given(&rows).0.generate_with(&options).unwrap()), rows, "{text}");

        let options = options.effort(Effort::Fast).max_rows(3);
        let suite = model.generate_with(&options).unwrap();
        let (coverage, summary) = (model.verify(&suite, &options).unwrap(), suite.summary());
        assert!(suite.len() <= 3 && coverage.violations.is_empty(), "{text}");
        assert_eq!(
            (coverage.covered, coverage.missing),
            (summary.covered, summary.missing),
            "{text}"
        );
    });
}
