//! Any test file gives a plan or a header error.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| vvrun::fuzz::header(input));
