//! Runs commands one after another in one shell, in a scratch directory, within a time limit.
//!
//! Each command is a file that the shell reads, and has a file for its output. So no output can be
//! taken for another's, and a command with a broken quote spoils no other.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::files::MAX_MEBIBYTES;

/// Set by Ctrl-C, which does not reach the shell's process group.
pub static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Session {
    scratch: TempDir,
    /// The exit status of each command that ended.
    pub statuses: Vec<i32>,
    /// Why the next did not, if there is one.
    pub stop: String,
}

fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}

/// Ends the shell and all that it has left running.
fn end(shell: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        // It fails if they have all ended.
        let _ = kill_process_group(Pid::from_child(shell), Signal::KILL);
    }
    let _ = shell.kill().and_then(|()| shell.wait());
}

impl Session {
    pub fn run(shell: &Path, file: &Path, commands: &[&str], limit: Duration) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("pmatch-").tempdir()?;
        let place = |name: &str| scratch.path().join(name);
        let log = place("statuses");
        let mut script =
            String::from("pmatch_status=0; pmatch_restore() { return $pmatch_status; }\n");
        for (index, command) in commands.iter().enumerate() {
            let [source, output] = ["sh", "out"].map(|end| place(&format!("{index}.{end}")));
            fs::write(&source, format!("{command}\n"))?;
            // `command` keeps a syntax error from ending the shell.
            let (source, output, log) = (quoted(&source), quoted(&output), quoted(&log));
            writeln!(script, "pmatch_restore && :; command . {source} >{output} 2>&1")?;
            writeln!(script, "pmatch_status=$?; command echo $pmatch_status >>{log}")?;
        }
        fs::write(place("script"), script)?;
        fs::write(&log, "")?;
        fs::create_dir(place("work")).and_then(|()| fs::create_dir(place("tmp")))?;
        let file = std::path::absolute(file)?;
        let mut command = Command::new(shell);
        command.arg(place("script")).current_dir(place("work"));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.env("TESTDIR", file.parent().unwrap_or(&file)).env("TMPDIR", place("tmp"));
        command.env("TESTFILE", file.file_name().unwrap_or_default()).env_remove("CDPATH");
        command.envs([("LC_ALL", "C"), ("TZ", "UTC"), ("COLUMNS", "80")]);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child =
            command.spawn().with_context(|| format!("cannot run {}", shell.display()))?;
        let mut session = Self { scratch, statuses: Vec::new(), stop: String::new() };
        let stop = session.watch(&mut child, limit);
        end(&mut child);
        session.stop = stop?;
        Ok(session)
    }

    /// Follows the shell until it ends or has to be ended, and says which.
    fn watch(&mut self, shell: &mut Child, limit: Duration) -> Result<String> {
        let start = Instant::now();
        loop {
            let status = shell.try_wait()?;
            let log = fs::read_to_string(self.scratch.path().join("statuses"))?;
            self.statuses = log.lines().map_while(|line| line.parse().ok()).collect();
            let size = self.output(self.statuses.len()).metadata().map_or(0, |it| it.len());
            return Ok(if let Some(status) = status {
                format!("ended the shell ({status})")
            } else if IS_INTERRUPTED.load(Relaxed) {
                "was interrupted".into()
            } else if size > (MAX_MEBIBYTES as u64) << 20 {
                format!("printed more than {MAX_MEBIBYTES} MiB")
            } else if start.elapsed() > limit {
                format!("was still running at the time limit of {limit:?}; `--timeout` sets it")
            } else {
                thread::sleep(
                    (start.elapsed() / 16)
                        .clamp(Duration::from_micros(200), Duration::from_millis(50)),
                );
                continue;
            });
        }
    }

    /// The file with all that a command printed.
    pub fn output(&self, index: usize) -> PathBuf {
        self.scratch.path().join(format!("{index}.out"))
    }
}
