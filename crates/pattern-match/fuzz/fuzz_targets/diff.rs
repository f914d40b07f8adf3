//! Any two files agree, differ or are refused, and none differs from itself. The first byte picks
//! the rules, and a NUL byte parts the files.
#![no_main]

use pattern_match::{Diff, Place, Tolerance};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((rules, files)) = bytes.split_first() else { return };
    let mut files = files.splitn(2, |&byte| byte == 0);
    let (reference, output) = (files.next().unwrap_or_default(), files.next().unwrap_or_default());
    let loose = Tolerance { relative: 1e-3, absolute: 0.1 };
    let diff = Diff::new(if rules & 1 == 0 { Tolerance::default() } else { loose });
    let diff = if rules & 2 == 0 { diff } else { diff.csv(None) };
    let diff = match rules >> 2 {
        1 => diff.ignore(Place::Name("a".into())),
        2 => diff.ignore(Place::Columns(2..=3)),
        3 => diff.tolerance(Place::Lines(2..=2), loose).ignore_matching("#"),
        _ => diff,
    };
    if let Ok(comparison) = diff.compare(reference, output) {
        assert!(!comparison.to_string().is_empty());
    }
    if let Ok(comparison) = diff.compare(reference, reference) {
        assert!(comparison.passes(), "{comparison}");
    }
});
