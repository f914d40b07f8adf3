//! Whatever Slurm or a generator prints is read or refused.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| vvrun::fuzz::reply(input));
