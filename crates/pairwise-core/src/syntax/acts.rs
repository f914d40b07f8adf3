//! The text format of NIST's ACTS: sections in brackets, with one statement a line.

use nom::{
    Parser,
    bytes::complete::{tag, take_till},
    character::complete::{char, i64, space0},
    combinator::{all_consuming, opt},
    sequence::delimited,
};
use testkit_model::Diagnostic;

use super::{Declaration, GroupDeclaration, LINE_ENDS, Reader, ValueDeclaration, fold, infix};

const SECTIONS: [&str; 6] = ["System", "Parameter", "Relation", "Constraint", "Test Set", "Misc"];

/// The name of the section that the line opens.
fn heading(line: &str) -> Option<&str> {
    let line = line.split("--").next()?.trim();
    line.strip_prefix('[')?.strip_suffix(']').filter(|name| !name.contains(['[', ']']))
}

fn section(heading: &str) -> Option<&'static str> {
    let key = |name: &str| fold(name).replace(' ', "").trim_end_matches('s').to_owned();
    SECTIONS.into_iter().find(|known| key(known) == key(heading))
}

pub(super) fn recognises(text: &str) -> bool {
    text.split(LINE_ENDS)
        .filter_map(heading)
        .any(|name| matches!(section(name), Some("System" | "Parameter")))
}

impl<'a> Reader<'a, '_> {
    pub(super) fn acts(&mut self, body: &'a str) {
        self.document.case_sensitive = true;
        let mut current = None;
        for line in body.split(LINE_ENDS).map(str::trim) {
            match (heading(line), current) {
                _ if self.stopped() => return,
                _ if line.is_empty() || line.starts_with("--") => {}
                (Some(name), _) => {
                    current = section(name).or(Some("Misc"));
                    if section(name).is_none() {
                        let error = Diagnostic::error(format!("ACTS has no section `{name}`"));
                        self.report(error.at(self.word(line).span).suggest(name, SECTIONS));
                    }
                }
                (_, Some("Parameter")) => self.acts_parameter(line),
                (_, Some("Relation")) => self.relation(line),
                (_, Some("Constraint")) => {
                    let labelled =
                        infix::word(line).ok().and_then(|(rest, _)| infix::after(":", rest));
                    self.infix_constraint(labelled.unwrap_or(line));
                }
                (_, Some("Test Set")) => {
                    let row =
                        fields(line, ',').into_iter().map(|cell| self.unquoted(cell)).collect();
                    self.document.test_set.push(row);
                }
                (_, Some(_)) => {}
                (_, None) => {
                    let error = Diagnostic::error("this line is in no section");
                    self.report(error.at(self.word(line).span).help("a comment starts with `--`"));
                }
            }
        }
    }

    fn acts_parameter(&mut self, line: &'a str) {
        let Some((head, list)) = line.split_once(':') else {
            let error = Diagnostic::error("expected a parameter").at(self.word(line).span);
            return self.report(error.help("write it on one line as `Name (enum) : a, b`"));
        };
        let typed = head.trim_end().strip_suffix(')').and_then(|head| head.rsplit_once('('));
        let (name, kind) =
            typed.map_or((head, "enum".into()), |(name, kind)| (name, fold(kind.trim())));
        let mut values = Vec::new();
        for (place, list) in fields(list, ';').into_iter().enumerate() {
            let is_negative = place > 0;
            for part in fields(list, ',').into_iter().filter(|part| !part.trim().is_empty()) {
                self.check_no_comment(part.trim());
                let value = self.unquoted(part);
                let listed = match range(value.text).filter(|_| kind != "enum") {
                    Some((first, last)) => self.range((first, last, 1), value.span),
                    None if !self.has_room(1, part.len(), value.span) => return,
                    None => vec![ValueDeclaration::plain(value.text, value.span)],
                };
                values.extend(
                    listed.into_iter().map(|value| ValueDeclaration { is_negative, ..value }),
                );
            }
        }
        let name = self.word(name);
        if values.is_empty() && kind.starts_with("bool") {
            values.extend(["true", "false"].map(|text| ValueDeclaration::plain(text, name.span)));
        }
        self.declare(Declaration::plain(name, values));
    }

    /// `--` also starts a program's options, which are common values.
    fn check_no_comment(&mut self, value: &'a str) {
        let bare = value.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let bare = bare.map_or(value, |(_, after)| after);
        let Some(at) =
            bare.find(" --").or(bare.find("\t--")).or(bare.starts_with("-- ").then_some(0))
        else {
            return;
        };
        let dashes = self.word(&bare[at..]);
        let diagnostic = match dashes.text[2..].starts_with(|next: char| !next.is_whitespace()) {
            true => Diagnostic::warning("this is part of the value, not a comment"),
            false => Diagnostic::error("a comment cannot follow a value"),
        };
        let help = "give a comment a line of its own, or put the whole value in quotes";
        self.report(diagnostic.at(dashes.span).help(help));
    }

    fn relation(&mut self, line: &'a str) {
        let span = self.word(line).span;
        let list = delimited(char::<_, ()>('('), take_till(|next| next == ')'), char(')'));
        let parts = all_consuming((take_till(|next| next == '('), list)).parse(line).ok();
        let parts = parts.and_then(|(_, (_, list))| list.rsplit_once(','));
        match parts.and_then(|(names, order)| Some((names, order.trim().parse().ok()?))) {
            Some((names, order)) => {
                let names = names.split(',').map(|name| self.word(name)).collect();
                let group =
                    GroupDeclaration { names, order: Some(order), is_sub_model: false, span };
                self.document.groups.push(group);
            }
            None => {
                let error = Diagnostic::error("the relation is malformed").at(span);
                self.report(error.help("write it as `R1 : (a, b, c, 3)`, with the strength last"));
            }
        }
    }
}

/// Splits at each `separator` that is not within a quoted value.
fn fields(list: &str, separator: char) -> Vec<&str> {
    let (mut fields, mut start, mut at) = (Vec::new(), 0, 0);
    loop {
        let rest = list[at..].trim_start();
        let rest = rest.strip_prefix('"').and_then(|r| r.split_once('"')).map_or(rest, |r| r.1);
        let Some(length) = rest.find([',', ';']) else { break };
        at = list.len() - rest.len() + length + 1;
        if rest[length..].starts_with(separator) {
            fields.push(&list[start..at - 1]);
            start = at;
        }
    }
    fields.push(&list[start..]);
    fields
}

/// `1..9`, with or without brackets.
fn range(text: &str) -> Option<(i64, i64)> {
    let bound = || delimited(space0::<_, ()>, i64, space0);
    let mut range = all_consuming((opt(char('[')), bound(), tag(".."), bound(), opt(char(']'))));
    range.parse(text).ok().map(|(_, (_, first, _, last, _))| (first, last))
}
