//! An inferred pattern matches each of its runs. NUL bytes part the runs.
#![no_main]

use pattern_match::{Options, Pattern, infer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let runs: Vec<_> = bytes.splitn(4, |&byte| byte == 0).collect();
    let options = Options::default().strip_ansi(bytes.len() % 2 == 1);
    let Ok(source) = infer(&runs, options) else { return };
    let pattern = Pattern::with_config(&source, options).unwrap();
    for run in runs {
        pattern.matches(run).unwrap();
    }
});
