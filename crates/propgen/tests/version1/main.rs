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
