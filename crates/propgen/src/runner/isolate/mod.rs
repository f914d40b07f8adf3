//! Runs cases in a second copy of the test program. Plans go to its input, one a line. It
//! answers on its output with marked lines, between which the property may print what it likes.

pub(crate) mod wire;

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::Identity;
use crate::execute::WORKER_VARIABLE;
pub(crate) use crate::execute::served_run;
use crate::execute::{Cause, Execution, Fault, Plan, Verdict};
use crate::execute::{Subject, execute};
use crate::source::Stop;

/// A worker runs its test from the start, with whatever comes before the property, so this is
/// generous.
const START_TIME: Duration = Duration::from_secs(600);

/// A loop that allocates could take all of the machine's memory before its time is up.
const MOST_MEBIBYTES: u64 = 4096;

/// How often a silent process is looked at.
const PATIENCE: Duration = Duration::from_millis(100);

impl Fault {
    fn of_process(cause: Cause, place: &str, message: String) -> Self {
        Self { cause, place: place.to_owned(), payload: message.clone(), message }
    }

    pub fn ended(status: io::Result<ExitStatus>) -> Self {
        let place = match status {
            Ok(status) => format!("the process ended with {status}"),
            Err(error) => format!("the process was lost: {error}"),
        };
        Self::of_process(Cause::Ended, &place, place.clone())
    }

    pub fn timed_out(timeout: Duration) -> Self {
        Self::of_process(Cause::TimedOut, "timed out", format!("timed out after {timeout:?}"))
    }

    /// The fault of a process that holds too much memory, on a system that tells. It is a kind of
    /// hang, and which of the two limits comes first depends on the machine.
    pub fn overgrown(child: &Child) -> Option<Self> {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
        let kibibytes: u64 =
            status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
        let message = format!("took more than {MOST_MEBIBYTES} MiB of memory");
        (kibibytes >> 10 > MOST_MEBIBYTES)
            .then(|| Self::of_process(Cause::TimedOut, "timed out", message))
    }
}

/// The command that runs a property's test again, in a new process.
pub(crate) fn second_copy(identity: &Identity) -> io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    match &identity.test {
        Some(test) => command.args([test, "--exact", "--nocapture", "--include-ignored"]),
        None => command.args(env::args_os().skip(1)),
    };
    Ok(command)
}

pub(super) fn serve(mut subject: Subject<'_>) -> ! {
    let (sender, plans) = mpsc::channel();
    // A thread of its own ends a hung process when the parent has gone.
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        process::exit(0);
    });
    // An answer to no plan says that the process is ready.
    wire::send_ending(Execution { verdict: Verdict::Passed, ..blank() });
    for plan in plans.iter().filter_map(|line| wire::read_plan(&line)) {
        wire::send_ending(execute(&mut subject, plan, Some(wire::send_event)));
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
        let mut fault = loop {
            let left = timeout.checked_sub(start.elapsed()).ok_or(RecvTimeoutError::Timeout);
            match left.and_then(|left| self.1.recv_timeout(left.min(PATIENCE))) {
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
                Err(RecvTimeoutError::Disconnected) => break Fault::ended(self.0.wait()),
                Err(_) if start.elapsed() >= timeout => break Fault::timed_out(timeout),
                Err(_) => {
                    if let Some(fault) = Fault::overgrown(&self.0) {
                        break fault;
                    }
                }
            }
        };
        fault.message = format!("{}\n{}", fault.message, output.join("\n")).trim_end().to_owned();
        Err(fault)
    }
}

pub(crate) struct Worker<'a> {
    identity: &'a Identity,
    pub timeout: Duration,
    process: Option<Process>,
    error: Option<String>,
}

pub(crate) fn blank() -> Execution {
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
        let mut command = second_copy(self.identity)?;
        command.env(WORKER_VARIABLE, &self.identity.call).stdin(Stdio::piped());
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
