//! A pattern is refused with a reason, or the `regex` crate agrees that its strings match.
#![no_main]

use propgen::Runner;

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    let mut strings = Vec::new();
    let runner = Runner::new().seed(0).cases(4).regressions(false).no_shrink();
    let report = runner.run(|source| strings.push(source.draw(propgen::regex(pattern))));
    if let Some(failure) = report.failure() {
        return assert!(failure.message.contains("cannot generate strings"), "{report}");
    }
    // In verbose mode, the line end closes a comment that the pattern ends with.
    let whole =
        regex::RegexBuilder::new(&format!("^(?:{pattern}(?x)\n)$")).size_limit(100_000).build();
    for text in strings.iter().filter(|text| text.len() < 1000) {
        assert!(whole.as_ref().map_or(true, |whole| whole.is_match(text)), "{text:?}");
    }
});
