//! Notes, warnings and errors on stderr, and text that is safe to show.

use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;

use clap::builder::styling::{AnsiColor, Style};
use indicatif::ProgressBar;

use crate::sync::lock;

/// The live display, which anything else that prints must step around.
pub static PROGRESS: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn above_progress(print: impl FnOnce()) {
    let bar = lock(&PROGRESS).clone();
    match bar {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// Writes a line to stderr.
pub fn note(text: impl Display) {
    above_progress(|| drop(writeln!(anstream::stderr().lock(), "{text}")));
}

fn labelled(label: &str, colour: AnsiColor, text: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    note(format_args!("{style}{label}{style:#}: {text}"));
}

pub fn warn(text: impl Display) {
    labelled("warning", AnsiColor::Yellow, text);
}

pub fn error(text: impl Display) {
    labelled("error", AnsiColor::Red, text);
}

/// Text without colour codes, control characters, or characters that XML forbids.
pub fn plain(text: &str) -> String {
    // A line at a time, so that an escape that is never closed hides only the rest of its line.
    let lines = text
        .split('\n')
        .map(|line| anstream::adapter::strip_str(line.trim_end_matches('\r')).to_string());
    let is_unsafe = |it: char| {
        it.is_control() && !matches!(it, '\n' | '\t') || matches!(it, '\u{fffe}' | '\u{ffff}')
    };
    lines.collect::<Vec<_>>().join("\n").replace('\r', "\n").replace(is_unsafe, "\u{fffd}")
}

/// The last `bytes` of a file as [`plain`] text, or nothing if it cannot be read.
pub fn log_tail(path: &Path, bytes: u64) -> String {
    let read = || {
        let mut file = File::open(path)?;
        let skipped = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
        let mut tail = if skipped > 0 {
            format!("[{skipped} earlier bytes left out]\n").into_bytes()
        } else {
            Vec::new()
        };
        file.take(bytes).read_to_end(&mut tail)?;
        std::io::Result::Ok(plain(&String::from_utf8_lossy(&tail)))
    };
    read().unwrap_or_default()
}
