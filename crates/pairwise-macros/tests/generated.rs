//! Uses the macros, and checks the tests that they make by listing them.

use std::{collections::BTreeSet, process::Command};

use pairwise_macros::{Values, pairwise};

use crate::platform::Os;

mod platform {
    #[derive(Debug, PartialEq, pairwise_macros::Values)]
    pub enum Os {
        Linux,
        Mac,
        Windows,
    }
}

#[derive(Debug, PartialEq, Values)]
enum Arch {
    X86,
    Arm,
}

#[pairwise(constraint(os == Os::Mac => arch == Arm && !cuda), constraint = "IF [cuda] = \"true\" THEN [threads] > 1")]
fn starts(os: Os, arch: Arch, cuda: bool, #[values(1, 8, 64u32)] threads: u32) {
    assert!(os != Os::Mac || arch == Arch::Arm && !cuda);
    assert!(!cuda || threads > 1);
}

#[pairwise(order = 3, constraint(limit != Some(0) || offset >= -1 + 1), constraint(r#type != "a b"))]
fn parses(
    #[values(None, Some(0), Some(9))] limit: Option<u8>,
    #[values(-1, 0x10)] offset: i32,
    #[values("a b", "", "é")] r#type: &str,
) -> Result<(), String> {
    let allowed = (limit != Some(0) || offset >= 0) && r#type != "a b";
    if allowed { Ok(()) } else { Err(format!("{limit:?} {offset} {type}")) }
}

#[pairwise]
#[should_panic(expected = "on purpose")]
fn keeps_attributes(_os: Os) {
    panic!("on purpose");
}

#[test]
fn the_tests_are_named_for_rows_that_cover_every_pair() {
    let listing = Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let names = |module: &str| -> Vec<_> {
        listing
            .lines()
            .filter_map(|line| line.strip_prefix(module)?.strip_suffix(": test"))
            .collect()
    };
    let rows: Vec<Vec<_>> =
        names("starts::").iter().map(|name| name.split('_').skip(1).step_by(2).collect()).collect();
    let pairs =
        |a: usize, b: usize| rows.iter().map(|row| (row[a], row[b])).collect::<BTreeSet<_>>().len();
    assert_eq!(
        [pairs(0, 1), pairs(0, 2), pairs(0, 3), pairs(1, 2), pairs(1, 3), pairs(2, 3)],
        [5, 5, 9, 4, 6, 5]
    );
    assert_eq!(rows.len(), 9);
    assert_eq!(names("parses::").len(), 10);
    assert!(names("parses::").contains(&"limit_some_9_offset_minus_1_type_value2"));
    assert_eq!(names("keeps_attributes::").len(), 3);
}
