//! Any journal, list, ticket, marker or file of saved results is read or refused.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| vvrun::fuzz::stored(input));
