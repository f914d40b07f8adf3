//! Any predicate is an error or gives a verdict, for each type of value.
#![no_main]

use pattern_match::Pattern;

libfuzzer_sys::fuzz_target!(|code: &str| {
    for (hole, value) in [("%d", "-9223372036854775808"), ("%f", "1e308"), ("%s", "é")] {
        let source = format!("%u[n] %s[s] %f[+ v] %f[+ v] {hole}{{{code}}}");
        let Ok(pattern) = Pattern::new(&source) else { return };
        let _ = pattern.matches(format!("18446744073709551615 ab 0 nan {value}"));
    }
});
