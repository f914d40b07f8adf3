//! What runs a script: the kernel, the program on its `#!` line, or Python.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::files;
use crate::python::Python;

fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(256);
    File::open(path)?.take(256).read_to_end(&mut start)?;
    Ok(start)
}

fn first_line(start: &[u8]) -> &[u8] {
    start.split(|&it| it == b'\n').next().unwrap_or_default()
}

/// The words after `#!`, if the line starts so.
fn named_on(line: &[u8]) -> Option<Vec<String>> {
    let line = String::from_utf8_lossy(line);
    let command = line.trim_start_matches('\u{feff}').strip_prefix("#!")?;
    Some(command.split_whitespace().map(str::to_owned).collect())
}

fn is_shell(words: &[String]) -> bool {
    let mut names = words.iter().filter_map(|it| it.rsplit('/').next());
    names.any(|it| matches!(it, "sh" | "bash" | "dash" | "ksh" | "zsh"))
}

/// The words that run the script at `path`, which the command calls `name`.
pub fn command_for(path: &Path, name: &str, python: &Python) -> Result<Vec<String>> {
    let start = if files::is_executable(path) { start_of(path)? } else { Vec::new() };
    let line = first_line(&start);
    let is_binary = start.contains(&0) && !matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let interpreter = match named_on(line) {
        // The kernel would choke on a byte-order mark or a carriage return.
        Some(words) if !line.starts_with(b"#!") || line.ends_with(b"\r") => {
            // Bash would reject `set -e\r`, and go on to pass.
            ensure!(
                !(is_shell(&words) && line.ends_with(b"\r")),
                "{name} has Windows line endings, which a shell takes as part of each command; \
                 save it with LF"
            );
            words
        }
        Some(_) => Vec::new(),
        None if is_binary => Vec::new(),
        None => {
            let script = name.strip_prefix("./").filter(|it| !it.starts_with('-')).unwrap_or(name);
            return Ok(vec![python.executable().to_owned(), script.to_owned()]);
        }
    };
    Ok([interpreter, vec![name.to_owned()]].concat())
}

/// Whether it names a shell but runs under Python, as when a copy has lost its mode.
pub fn is_shell_without_mode(path: &Path) -> bool {
    let words = || named_on(first_line(&start_of(path).ok()?));
    !files::is_executable(path) && words().is_some_and(|it| is_shell(&it))
}
