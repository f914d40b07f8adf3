//! Any pattern is an error or gives a verdict, and what is blessed matches. A NUL byte parts the
//! pattern from the output.
#![no_main]

use pattern_match::Pattern;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let (source, output) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let Ok(pattern) = Pattern::new(&String::from_utf8_lossy(source)) else { return };
    let verdict =
        |outcome: Result<_, pattern_match::Error>| outcome.map(drop).map_err(|e| e.kind());
    assert_eq!(verdict(pattern.matches(output)), verdict(pattern.match_reader(output)));
    if let Ok(blessed) = pattern.bless(output) {
        Pattern::new(&blessed).unwrap().matches(output).unwrap();
    }
});
