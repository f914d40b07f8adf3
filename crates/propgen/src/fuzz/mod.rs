//! Coverage-guided fuzzing. It is compiled only into the build that `cargo propgen fuzz` makes.
//!
//! That command starts a property's test with the variables of [`Orders`]. The process becomes the
//! [`supervisor`], and starts the test again for each [`worker`]. Workers run mutants of the cases
//! that reached new code, and share those through the [`corpus`] file. Each writes its case to a
//! [`journal`] first, so that the supervisor has it if the worker aborts or hangs. The supervisor
//! runs no case itself: it hands each failure to an isolated run, which saves and shrinks it.

mod corpus;
mod entry;
mod hooks;
mod journal;
mod substitute;
mod supervisor;
mod worker;

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use crate::runner::Identity;
#[cfg(propgen_fuzz)]
pub(crate) use entry::take_over;

/// What `cargo propgen fuzz` asks for.
struct Orders {
    time: Duration,
    jobs: usize,
    keeps_going: bool,
    /// An empty directory. The report goes in its file `report`.
    scratch: PathBuf,
    corpus: PathBuf,
}

impl Orders {
    fn read(identity: &Identity) -> Option<Self> {
        let text = |name: &str| env::var(format!("PROPGEN_FUZZ_{name}")).ok();
        let path = |name: &str| env::var_os(format!("PROPGEN_FUZZ_{name}")).map(PathBuf::from);
        text("TEST").filter(|test| Some(test) == identity.test.as_ref())?;
        Some(Self {
            time: Duration::from_millis(text("MILLISECONDS")?.parse().ok()?),
            jobs: text("JOBS")?.parse().ok()?,
            keeps_going: text("KEEP_GOING").is_some(),
            scratch: path("SCRATCH")?,
            corpus: path("CORPUS")?.join(format!("{}.txt", identity.name)),
        })
    }
}

/// Reads the lines that other processes add to a file.
struct Tail {
    file: File,
    /// The start of a line that is still being written.
    partial: Vec<u8>,
}

impl Tail {
    fn open(path: &std::path::Path) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let placed =
            |error: io::Error| io::Error::other(format!("cannot open {}: {error}", path.display()));
        Ok(Self { file: file.map_err(placed)?, partial: Vec::new() })
    }

    fn lines(&mut self) -> io::Result<Vec<String>> {
        self.file.read_to_end(&mut self.partial)?;
        let end = self.partial.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let lines =
            String::from_utf8_lossy(&self.partial[..end]).lines().map(str::to_owned).collect();
        self.partial.drain(..end);
        Ok(lines)
    }
}

/// Adds whole lines to a file in one write, so that those of two processes never mix.
fn append(path: &std::path::Path, lines: &str) -> io::Result<()> {
    io::Write::write_all(&mut File::options().append(true).open(path)?, lines.as_bytes())
}
