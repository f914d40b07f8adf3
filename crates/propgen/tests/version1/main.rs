//! The files that version 0.1.0 saved are still found by their names, and still fail.

mod properties;

use std::collections::BTreeSet;
use std::fs;

use propgen::Runner;

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version1/propgen-regressions");

#[test]
fn files_of_version_1_fail_with_the_values_that_they_show() {
    let directory = std::path::Path::new(DIRECTORY);
    for (name, report) in
        properties::reports(&Runner::new().cases(0).no_shrink().regressions_dir(directory))
    {
        let text = fs::read_to_string(directory.join(format!("{name}.txt"))).unwrap();
        let shown = text.trim_end().rsplit_once(" # ").unwrap().1;
        let failure = report.failure().unwrap_or_else(|| panic!("{name}: {report}"));
        let now = Vec::from_iter(failure.draws.iter().map(|it| format!("{} = {}", it.0, it.1)))
            .join(", ");
        let sorted = |text: &str| BTreeSet::from_iter(text.chars());
        assert!(
            now.starts_with(shown) || name == "hashed" && sorted(&now) == sorted(shown),
            "{now}"
        );
    }
}

/// Such a value is saved as its seed, so any change to how it is made would lose saved cases.
#[test]
fn values_that_do_not_shrink_come_out_as_they_did() {
    use propgen::prelude::*;
    type Mixed = (
        i8,
        u64,
        i128,
        f32,
        f64,
        Vec<i32>,
        Vec<u8>,
        Vec<f64>,
        String,
        Vec<Vec<u8>>,
        Vec<(u16, Option<bool>)>,
    );
    let values = from_fn(|s| {
        (s.any::<Mixed>(), s.draw((-50..900, 1u128.., 0.5..9.0, vec(element(0..5), ..))))
    });
    let text = format!("{:?}", Vec::from_iter(values.no_shrink().samples(1).take(500)));
    let hash =
        text.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    assert_eq!(hash, 11_525_903_658_682_185_711);
}

mod inner {
    #[propgen::test(cases = 0, regressions = true, regressions_dir = super::DIRECTORY)]
    #[should_panic(expected = "at < 2")]
    fn by_attribute(items: Vec<u8>, #[with(0..=items.len())] at: usize) {
        assert!(at < 2, "at < 2 in {items:?}");
    }
}

#[test]
#[should_panic(expected = "version1.by_closure-2.txt:3")]
fn by_closure() {
    let runner = Runner::new().regressions_dir(DIRECTORY);
    runner.for_all(0..9, |_| true);
    runner.cases(0).for_all(0..900, |number| number < 700);
}
