//! Any text is a config or an error.
#![no_main]

use natsym::{Config, Style};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = Config::parse("config", text) {
        error.render(Style::Plain);
    }
});
