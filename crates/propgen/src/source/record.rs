//! Writes down a case as it runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Stop, factors::Factors};
use crate::choice::{self, Complexity, Kind, Token, mix_value};

/// One thing that happened in a case. An isolated case sends these as it goes, so that they
/// outlive its process.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    Token(Token),
    /// Drops the tokens from this index on.
    Retract(usize),
    Drawn(String, String),
    SizeRead,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub tokens: Vec<Token>,
    /// The name and text of each outermost draw.
    pub draws: Vec<(String, String)>,
    /// Of every choice that the property saw, refused ones too.
    pub hash: u64,
    pub reads_size: bool,
    /// A saved case did not fit its generators.
    pub is_misfit: bool,
}

impl Record {
    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Token(token) => {
                if let Token::Choice(choice) = &token {
                    self.hash = mix_value(self.hash, choice.value);
                }
                self.tokens.push(token);
            }
            Event::Retract(length) => self.tokens.truncate(length),
            Event::Drawn(name, value) => self.draws.push((name, value)),
            Event::SizeRead => self.reads_size = true,
        }
    }

    /// Closes the spans that a failure left open, and makes each length the number of items kept.
    pub fn settle(&mut self) {
        let depth = self.tokens.iter().fold(0, |depth, token| match token {
            Token::Open(_) => depth + 1,
            Token::Close => depth - 1,
            Token::Choice(_) => depth,
        });
        self.tokens.extend((0..depth).map(|_: isize| Token::Close));
        correct_lengths(&mut self.tokens);
    }
}

fn correct_lengths(tokens: &mut [Token]) {
    let ends = choice::ends(tokens);
    for at in 0..tokens.len() {
        if matches!(&tokens[at], Token::Choice(choice) if choice.domain.kind == Kind::Length) {
            let (mut item, mut count) = (at + 1, 0);
            while let Some(Token::Open(_)) = tokens.get(item) {
                (item, count) = (ends[item], count + 1);
            }
            if let Token::Choice(length) = &mut tokens[at] {
                length.value = length.domain.min.max(count);
            }
        }
    }
}

/// What lets the shrinker stop a case before the property's own work starts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Screen {
    /// The case to beat.
    pub best: Option<Complexity>,
    /// By their hash, the cases that ran to an end, and why they stopped if they gave no verdict.
    pub seen: BTreeMap<u64, Option<Stop>>,
}

#[derive(Debug, Default)]
pub(crate) struct Recorder {
    pub record: Record,
    pub depth: usize,
    /// How many choices were made, refused ones too.
    pub choices: usize,
    pub describes: bool,
    pub screen: Option<Arc<Screen>>,
    pub listener: Option<fn(&Event)>,
    /// The values that a covering array wants, by the key of their factor.
    pub row: BTreeMap<u64, i128>,
    /// Kept up only while the row has values left.
    pub factors: Factors,
}

impl Recorder {
    pub fn emit(&mut self, event: Event) {
        match event {
            Event::Token(Token::Open(_)) => self.depth += 1,
            Event::Token(Token::Close) => self.depth -= 1,
            Event::Token(Token::Choice(_)) => self.choices += 1,
            _ => {}
        }
        match &event {
            _ if self.row.is_empty() => {}
            Event::Token(token) => self.factors.read(token),
            Event::Retract(length) => self.factors.retract(&self.record.tokens[..*length]),
            _ => {}
        }
        if let Some(listener) = self.listener {
            listener(&event);
        }
        self.record.apply(event);
    }

    pub fn stop_if_pointless(&self) {
        let Some(screen) = &self.screen else { return };
        let cannot_win = |best: &Complexity| {
            self.choices >= best.ranks.len() && {
                let mut tokens = self.record.tokens.clone();
                correct_lengths(&mut tokens);
                Complexity::of(&tokens) >= *best
            }
        };
        if screen.seen.contains_key(&self.record.hash)
            || screen.best.as_ref().is_some_and(cannot_win)
        {
            Stop::Skipped.raise();
        }
    }

    /// The value that the row wants for the next choice. A filter's second try is free again.
    pub fn forced(&mut self, domain: &choice::Domain) -> Option<i128> {
        self.row.remove(&self.factors.key(domain)?).filter(|&level| domain.holds(level))
    }
}
