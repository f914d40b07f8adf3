//! Runs cases in a second copy of the test program. Plans go to its input, one a line. It
//! answers on its output with marked lines, between which the property may print what it likes.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Child, Command, Stdio};
use std::str::{FromStr, Split};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::execute::{Property, execute};
use super::{Detail, Execution, Fault, Identity, Input, Plan, Verdict};
use crate::choice::{Choice, Domain, Kind, Label, Role, Token};
use crate::source::{Event, Stop};

const VARIABLE: &str = "PROPGEN_WORKER";
const MARK: &str = "\u{1}propgen ";
const START_TIME: Duration = Duration::from_secs(600);

/// The run that this process was started to serve.
pub(super) fn wanted() -> Option<&'static String> {
    static WANTED: LazyLock<Option<String>> = LazyLock::new(|| env::var(VARIABLE).ok());
    WANTED.as_ref()
}

fn escape(text: &str) -> String {
    text.replace('%', "%p").replace(' ', "%s").replace('\n', "%n").replace('\r', "%r")
}

struct Words<'a>(Split<'a, char>);

impl Words<'_> {
    fn parse<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    fn text(&mut self) -> Option<String> {
        Some(
            self.0
                .next()?
                .replace("%r", "\r")
                .replace("%n", "\n")
                .replace("%s", " ")
                .replace("%p", "%"),
        )
    }

    fn token(&mut self) -> Option<Token> {
        Some(match self.parse()? {
            '(' => {
                let role = *[Role::Draw, Role::Node, Role::List, Role::Item]
                    .get(self.parse::<usize>()?)?;
                Token::Open(Label { role, id: self.parse()? })
            }
            ')' => Token::Close,
            letter => {
                let kind = Kind::from_letter(letter)?;
                let domain =
                    Domain { kind, min: self.parse()?, max: self.parse()?, origin: self.parse()? };
                Token::Choice(Choice { domain, value: self.parse()? })
            }
        })
    }

    fn plan(&mut self) -> Option<Plan> {
        let (size, limit) = (self.parse()?, self.parse()?);
        let detail =
            *[Detail::Nothing, Detail::Choices, Detail::Text].get(self.parse::<usize>()?)?;
        let row = (0..self.parse::<usize>()?)
            .map(|_| Some((self.parse()?, self.parse()?)))
            .collect::<Option<_>>()?;
        let input = match self.0.next()? {
            "random" => {
                Input::Random { seed: self.parse()?, index: self.parse()?, example: self.parse() }
            }
            "tree" => Input::Tree(std::iter::from_fn(|| self.token()).collect()),
            _ => Input::Flat(
                std::iter::from_fn(|| Some((Kind::from_letter(self.parse()?)?, self.parse()?)))
                    .collect(),
            ),
        };
        Some(Plan { input, size, limit, detail, row, screen: None })
    }

    /// Takes in one marked line, and returns the verdict if it is the last.
    fn answer(&mut self, execution: &mut Execution) -> Option<Verdict> {
        let Execution { record, notes, .. } = execution;
        match self.0.next()? {
            "token" => record.apply(Event::Token(self.token()?)),
            "retract" => record.apply(Event::Retract(self.parse()?)),
            "drawn" => record.apply(Event::Drawn(self.text()?, self.text()?)),
            "size" => record.apply(Event::SizeRead),
            "misfit" => record.is_misfit = true,
            "tag" => notes.tags.push(self.text()?),
            "log" => notes.log.push(self.text()?),
            "passed" => return Some(Verdict::Passed),
            "discarded" => return Some(Verdict::Stopped(Stop::Discarded)),
            "rejected" => return Some(Verdict::Stopped(Stop::Rejected)),
            _ => {
                return Some(Verdict::Failed(Fault { place: self.text()?, message: self.text()? }));
            }
        }
        None
    }
}

fn token_text(token: &Token) -> String {
    match token {
        Token::Open(label) => format!("( {} {}", label.role as usize, label.id),
        Token::Close => ")".to_owned(),
        Token::Choice(Choice { domain: Domain { kind, min, max, origin }, value }) => {
            format!("{} {min} {max} {origin} {value}", kind.letter())
        }
    }
}

fn plan_text(plan: &Plan) -> String {
    let mut words =
        vec![format!("{} {} {} {}", plan.size, plan.limit, plan.detail as usize, plan.row.len())];
    words.extend(plan.row.iter().map(|(key, level)| format!("{key} {level}")));
    match &plan.input {
        Input::Random { seed, index, example } => {
            words.push(format!("random {seed} {index}"));
            words.extend(example.map(|at| at.to_string()));
        }
        Input::Tree(tokens) => {
            words.extend(["tree".to_owned()].into_iter().chain(tokens.iter().map(token_text)))
        }
        Input::Flat(choices) => {
            words.push("flat".to_owned());
            words.extend(choices.iter().map(|(kind, value)| format!("{} {value}", kind.letter())));
        }
    }
    words.join(" ") + "\n"
}

fn send(line: &str) {
    _ = io::stdout().write_all(format!("{MARK}{line}\n").as_bytes());
}

fn send_event(event: &Event) {
    send(&match event {
        Event::Token(token) => format!("token {}", token_text(token)),
        Event::Retract(length) => format!("retract {length}"),
        Event::Drawn(name, value) => format!("drawn {} {}", escape(name), escape(value)),
        Event::SizeRead => "size".to_owned(),
    });
}

pub(super) fn serve(property: Property<'_>) -> ! {
    let (sender, plans) = mpsc::channel();
    // A thread of its own ends a hung process when the parent has gone.
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        process::exit(0);
    });
    send("passed");
    for plan in plans.iter().filter_map(|line| Words(line.split(' ')).plan()) {
        let Execution { verdict, record, notes } = execute(property, plan, Some(send_event));
        notes.tags.iter().for_each(|tag| send(&format!("tag {}", escape(tag))));
        notes.log.iter().for_each(|line| send(&format!("log {}", escape(line))));
        if record.is_misfit {
            send("misfit");
        }
        match verdict {
            Verdict::Passed => send("passed"),
            Verdict::Stopped(Stop::Discarded) => send("discarded"),
            Verdict::Stopped(_) => send("rejected"),
            Verdict::Failed(it) => {
                send(&format!("failed {} {}", escape(&it.place), escape(&it.message)))
            }
        }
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
                Ok(line) => match line.split_once(MARK) {
                    Some((_, answer)) => match Words(answer.split(' ')).answer(execution) {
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
        _ = process.0.stdin.as_mut().map(|input| input.write_all(plan_text(plan).as_bytes()));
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
