//! Any expression, time, date or setting is read or refused.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| vvrun::fuzz::argument(input));
