//! Any bytes are refused as a sample, or give a config that can be read.
#![no_main]

use natsym::{Config, InferOptions, Style};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    match natsym::infer(&[file.path()], &InferOptions::default()) {
        Ok(config) => drop(Config::parse("config", &config).unwrap()),
        Err(error) => drop(error.render(Style::Plain)),
    }
});
