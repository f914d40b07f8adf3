//! Runs cases in a second copy of the test program. Plans go to its input, one a line. It
//! answers on its output with marked lines, between which the property may print what it likes.

mod wire;

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Child, Command, Stdio};

use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::execute::{Property, execute};
use super::{Execution, Fault, Identity, Plan, Verdict};
use crate::source::Stop;

const VARIABLE: &str = "PROPGEN_WORKER";

const START_TIME: Duration = Duration::from_secs(600);

/// The run that this process was started to serve.
pub(super) fn wanted() -> Option<&'static String> {
    static WANTED: LazyLock<Option<String>> = LazyLock::new(|| env::var(VARIABLE).ok());
    WANTED.as_ref()
}

pub(super) fn serve(property: Property<'_>) -> ! {
    let (sender, plans) = mpsc::channel();
    // A thread of its own ends a hung process when the parent has gone.
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        process::exit(0);
    });
    // An answer to no plan says that the process is ready.
    wire::send_ending(Execution { verdict: Verdict::Passed, ..blank() });
    for plan in plans.iter().filter_map(|line| wire::read_plan(&line)) {
        wire::send_ending(execute(property, plan, Some(wire::send_event)));
    }
    process::exit(0)
}

struct Process(Child, Receiver<String>);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Process {
    /// Reads one answer. If none comes, the error is how the process ended, with its last output.
    fn listen(&mut self, timeout: Duration, execution: &mut Execution) -> Result<Verdict, Fault> {
        let (start, mut output) = (Instant::now(), Vec::new());
        let place = loop {
            let left = timeout.checked_sub(start.elapsed()).ok_or(RecvTimeoutError::Timeout);
            match left.and_then(|left| self.1.recv_timeout(left)) {
                Ok(line) => match line.split_once(wire::MARK) {
                    Some((_, answer)) => match wire::read_answer(answer, execution) {
                        Some(verdict) => return Ok(verdict),
                        None => continue,
                    },
                    None => {
                        output.drain(..output.len().saturating_sub(19));
                        output.push(line);
                    }
                },
                Err(RecvTimeoutError::Timeout) => break format!("timed out after {timeout:?}"),
                Err(_) => match self.0.wait() {
                    Ok(status) => break format!("the process ended with {status}"),
                    Err(error) => break format!("the process was lost: {error}"),
                },
            }
        };
        Err(Fault {
            message: format!("{place}\n{}", output.join("\n")).trim_end().to_owned(),
            place,
        })
    }
}

pub(super) struct Worker<'a> {
    identity: &'a Identity,
    timeout: Duration,
    process: Option<Process>,
    error: Option<String>,
}

fn blank() -> Execution {
    Execution {
        verdict: Verdict::Stopped(Stop::Rejected),
        record: Default::default(),
        notes: Default::default(),
    }
}

impl<'a> Worker<'a> {
    pub fn new(identity: &'a Identity, timeout: Duration) -> Self {
        Self { identity, timeout, process: None, error: None }
    }

    /// Why no process could be started. Every case since has been discarded.
    pub fn error(self) -> Option<String> {
        self.error.map(|error| format!("cannot run the property in another process: {error}"))
    }

    pub fn execute(&mut self, plan: &Plan) -> Execution {
        let mut execution = blank();
        if self.process.is_none() && self.error.is_none() {
            match self.start() {
                Ok(process) => self.process = Some(process),
                Err(error) => self.error = Some(error.to_string()),
            }
        }
        let Some(process) = &mut self.process else { return execution };
        // If the process has gone, `listen` says how.
        _ = process.0.stdin.as_mut().map(|input| input.write_all(wire::plan_text(plan).as_bytes()));
        execution.verdict = process.listen(self.timeout, &mut execution).unwrap_or_else(|fault| {
            self.process = None;
            Verdict::Failed(fault)
        });
        execution.record.settle();
        execution
    }

    fn start(&self) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(env::current_exe()?);
        match &self.identity.test {
            Some(test) => command.args([test, "--exact", "--nocapture", "--include-ignored"]),
            None => command.args(env::args_os().skip(1)),
        };
        command.env(VARIABLE, &self.identity.call).stdin(Stdio::piped());
        let child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
        drop(command);
        let (sender, lines) = mpsc::sync_channel(1024);
        thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        let mut process = Process(child, lines);
        process
            .listen(START_TIME, &mut blank())
            .map_err(|fault| io::Error::other(fault.message))?;
        Ok(process)
    }
}
