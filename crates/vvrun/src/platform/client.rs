//! Runs the commands of a batch system.

use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};

/// Some clients wait for ever for a server that is down. A busy one answers well within this.
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Runs a client, in a process group of its own, as a Ctrl-C must not cut it short.
pub fn run(command: &mut Command) -> Result<Output> {
    run_within(command, TIME_LIMIT)
}

fn run_within(command: &mut Command, limit: Duration) -> Result<Output> {
    let name = command.get_program().display().to_string();
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().with_context(|| format!("cannot start `{name}`"))?;
    let (group, (sender, receiver)) = (Pid::from_child(&child), mpsc::channel());
    thread::spawn(move || sender.send(child.wait_with_output()));
    let Ok(output) = receiver.recv_timeout(limit) else {
        let _ = kill_process_group(group, Signal::KILL);
        bail!("`{name}` did not answer in {} s", limit.as_secs());
    };
    Ok(output?)
}

/// What a client prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let output = run(command)?;
    let [text, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let said = if errors.trim().is_empty() { &text } else { &errors };
    ensure!(
        output.status.success(),
        "`{}` failed: {}",
        command.get_program().display(),
        said.trim()
    );
    Ok(text.into_owned())
}

#[test]
fn a_client_that_hangs_is_an_error() {
    let error = run_within(Command::new("sleep").arg("600"), Duration::ZERO).unwrap_err();
    assert_eq!(error.to_string(), "`sleep` did not answer in 0 s");
}
