//! Plans and answers as lines of words.

use std::cell::RefCell;
use std::io::{self, Write};
use std::str::{FromStr, Split};

use crate::choice::{Choice, Domain, Kind, Label, Role, Token};
use crate::execute::{Cause, Detail, Execution, Fault, Input, Plan, Verdict};
use crate::source::{Event, Stop, read_cells, write_cells};

/// Starts each line of an answer.
pub const MARK: &str = "\u{1}propgen ";

pub fn read_plan(line: &str) -> Option<Plan> {
    Words(line.split(' ')).plan()
}

/// Takes in what follows a mark, and returns the verdict if it is the answer's last line.
pub fn read_answer(line: &str, execution: &mut Execution) -> Option<Verdict> {
    Words(line.split(' ')).answer(execution)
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
        let details = [Detail::Nothing, Detail::Choices, Detail::Values, Detail::Text];
        let (detail, is_quiet) = (*details.get(self.parse::<usize>()?)?, self.parse()?);
        let row = (0..self.parse::<usize>()?)
            .map(|_| Some((self.parse()?, self.parse()?)))
            .collect::<Option<_>>()?;
        let input = match self.0.next()? {
            "random" => {
                Input::Random { seed: self.parse()?, index: self.parse()?, example: self.parse() }
            }
            "tree" => Input::Tree { seed: self.parse(), cells: read_cells(&mut self.0)? },
            _ => Input::Flat(
                std::iter::from_fn(|| Some((Kind::from_letter(self.parse()?)?, self.parse()?)))
                    .collect(),
            ),
        };
        Some(Plan { input, size, limit, detail, is_quiet, row, screen: None })
    }

    fn fault(&mut self) -> Option<Fault> {
        let cause =
            *[Cause::Returned, Cause::Panicked, Cause::Generator].get(self.parse::<usize>()?)?;
        Some(Fault { cause, place: self.text()?, message: self.text()?, payload: self.text()? })
    }

    fn answer(&mut self, execution: &mut Execution) -> Option<Verdict> {
        let Execution { record, notes, .. } = execution;
        match self.0.next()? {
            "token" => record.apply(Event::Token(self.token()?)),
            "retract" => record.apply(Event::Retract(self.parse()?)),
            "drawn" => record.apply(Event::Drawn(self.text()?, self.text()?)),
            "size" => record.apply(Event::SizeRead),
            "misfit" => record.is_misfit = true,
            "tag" => notes.tags.push(self.text()?),
            "score" => notes.score = self.parse(),
            "command" => notes.commands.push((self.text()?.into(), self.parse()?)),
            "log" => notes.log.push(self.text()?),
            "passed" => return Some(Verdict::Passed),
            "discarded" => return Some(Verdict::Stopped(Stop::Discarded)),
            "rejected" => return Some(Verdict::Stopped(Stop::Rejected)),
            _ => return self.fault().map(Verdict::Failed),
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

pub fn plan_text(plan: &Plan) -> String {
    let Plan { size, limit, detail, is_quiet, .. } = *plan;
    let mut words =
        vec![format!("{size} {limit} {} {is_quiet} {}", detail as usize, plan.row.len())];
    words.extend(plan.row.iter().map(|(key, level)| format!("{key} {level}")));
    match &plan.input {
        Input::Random { seed, index, example } => {
            words.push(format!("random {seed} {index}"));
            words.extend(example.map(|at| at.to_string()));
        }
        Input::Tree { cells, seed } => {
            let mut text = seed.map_or("tree -".to_owned(), |seed| format!("tree {seed}"));
            write_cells(&mut text, cells);
            words.push(text);
        }
        Input::Flat(choices) => {
            words.push("flat".to_owned());
            words.extend(choices.iter().map(|(kind, value)| format!("{} {value}", kind.letter())));
        }
    }
    words.join(" ") + "\n"
}

/// The last line of an answer.
pub fn fault_text(Fault { cause, place, message, payload }: &Fault) -> String {
    format!("failed {} {} {} {}", *cause as usize, escape(place), escape(message), escape(payload))
}

thread_local! {
    /// The lines that are not sent yet.
    static HELD: RefCell<String> = const { RefCell::new(String::new()) };
}

fn hold(line: &str) {
    HELD.with_borrow_mut(|held| held.extend([MARK, line, "\n"]));
}

fn send(line: &str) {
    hold(line);
    _ = io::stdout().write_all(HELD.take().as_bytes());
}

/// Each choice is sent before any code can act on it, and so perhaps end the process.
pub fn send_event(event: &Event) {
    let is_bracket = matches!(event, Event::Token(Token::Open(_) | Token::Close));
    (if is_bracket { hold } else { send })(&match event {
        Event::Token(token) => format!("token {}", token_text(token)),
        Event::Retract(length) => format!("retract {length}"),
        Event::Drawn(name, value) => format!("drawn {} {}", escape(name), escape(value)),
        Event::SizeRead => "size".to_owned(),
    });
}

/// Ends an answer whose events have been sent.
pub fn send_ending(Execution { verdict, record, notes }: Execution) {
    notes.tags.iter().for_each(|tag| send(&format!("tag {}", escape(tag))));
    notes.log.iter().for_each(|line| send(&format!("log {}", escape(line))));
    notes.score.iter().for_each(|score| send(&format!("score {score}")));
    notes
        .commands
        .iter()
        .for_each(|(name, count)| send(&format!("command {} {count}", escape(name))));
    if record.is_misfit {
        send("misfit");
    }
    match verdict {
        Verdict::Passed => send("passed"),
        Verdict::Stopped(Stop::Discarded) => send("discarded"),
        Verdict::Stopped(_) => send("rejected"),
        Verdict::Failed(fault) => send(&fault_text(&fault)),
    }
}
