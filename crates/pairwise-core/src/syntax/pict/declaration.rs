//! The statements that take one line: parameters and sub-models.

use nom::{
    Parser,
    bytes::complete::take_till,
    character::complete::{char, multispace0, usize},
    combinator::{all_consuming, opt},
    sequence::{delimited, preceded},
};
use testkit_model::{Diagnostic, Span};

use super::Reader;
use crate::syntax::{Declaration, GroupDeclaration, Word, fold};

impl<'a> Reader<'a, '_> {
    pub(super) fn parameter(&mut self, line: &'a str) {
        let Some((name, list)) = line.split_once(':').or_else(|| line.split_once(',')) else {
            let error = Diagnostic::error("expected a parameter, a sub-model or a constraint");
            let help = "write a parameter on one line as `Name: a, b`; a comment starts with `#`";
            return self.report(error.at(self.word(line).span).help(help));
        };
        let name = self.word(name);
        let own_order = name.text.rsplit_once('@').is_some_and(|(_, order)| is_count(order));
        if own_order || name.text.starts_with('$') {
            self.unsupported(name, "result columns and orders for one parameter");
        }
        let list = self.without_comment(list).trim();
        let list = self.without_final_comma(list);
        let mut values = Vec::new();
        for part in list.split(',').filter(|_| !list.is_empty()) {
            let value = self.word(part);
            match value.text.strip_prefix('<').and_then(|text| text.strip_suffix('>')) {
                Some(other) if let Some(reused) = self.values_of(other) => values.extend(reused),
                _ => {
                    self.check_value(value, part.len() == list.len());
                    values.push(value);
                }
            }
        }
        self.document.parameters.push(Declaration { name, values });
    }

    /// Each once, so that repeated reuse cannot double a list on every line.
    fn values_of(&self, name: &str) -> Option<Vec<Word<'a>>> {
        let name = fold(name.trim());
        let other = self.document.parameters.iter().find(|other| fold(other.name.text) == name)?;
        let mut seen = rustc_hash::FxHashSet::default();
        Some(other.values.iter().copied().filter(|value| seen.insert(value.text)).collect())
    }

    /// A `#` with space on both sides starts a comment. `C#`, `#fff` and `*, #, 0` are values.
    fn without_comment(&mut self, list: &'a str) -> &'a str {
        let start = list.match_indices('#').map(|(place, _)| place).find(|&place| {
            let (before, after) = (&list[..place], &list[place + 1..]);
            let remark = after.trim_start_matches('#');
            before.ends_with(char::is_whitespace)
                && remark.starts_with(char::is_whitespace)
                && remark.trim_start().starts_with(|next| next != ',')
        });
        let (list, comment) = list.split_at(start.unwrap_or(list.len()));
        if comment.contains(',') || comment.get(1..).is_some_and(is_count) {
            let warning = Diagnostic::warning("this is read as a comment, not as values");
            let help = "put a comment on a line of its own; in a value, write no space after `#`";
            self.report(warning.at(self.word(comment).span).help(help));
        }
        list
    }

    fn without_final_comma(&mut self, list: &'a str) -> &'a str {
        let kept = list.trim_end_matches(|last: char| last == ',' || last.is_whitespace());
        if kept.len() < list.len() {
            let warning = Diagnostic::warning("the comma at the end of the line is ignored");
            self.report(warning.at(self.word(&list[kept.len()..]).span));
        }
        kept
    }

    fn check_value(&mut self, value: Word<'a>, alone: bool) {
        let text = value.text;
        let weight = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
        let remark = text.split_whitespace().skip(1).find_map(|word| word.strip_prefix('#'));
        let diagnostic = if text.is_empty() {
            Diagnostic::error("a value is empty").help("remove the extra comma")
        } else if text.contains('|') {
            return self.unsupported(value, "aliases");
        } else if text.starts_with('~') {
            return self.unsupported(value, "negative values");
        } else if weight.is_some_and(|(_, weight)| is_count(weight)) {
            return self.unsupported(value, "weights");
        } else if remark.is_some_and(|remark| !is_count(remark)) {
            Diagnostic::warning("the `#` and what follows it are part of this value")
                .help("to start a comment, write a space and some text after `#`")
        } else if alone && text.contains([';', '，', '、']) {
            Diagnostic::warning("this is read as one value").help("separate values with `,`")
        } else if text.starts_with('<') && text.ends_with('>') {
            Diagnostic::warning("no earlier parameter has this name, so it is read as a value")
        } else if text.starts_with('"') && !text[1..].contains('"') {
            Diagnostic::warning("the quote is part of this value, which ends at the comma")
        } else {
            return;
        };
        self.report(diagnostic.at(value.span));
    }

    /// Read as plain text, these would give a suite that means something else than PICT's.
    fn unsupported(&mut self, word: Word<'a>, feature: &str) {
        let error = Diagnostic::error(format!("PICT's {feature} are not supported"));
        self.report(error.at(word.span));
    }

    pub(super) fn sub_model(&mut self, line: &'a str) {
        let end = line.find('}').and_then(|brace| Some(brace + line[brace..].find('#')?));
        let line = line[..end.unwrap_or(line.len())].trim_end();
        let span = Span::of(line, self.text);
        let names = delimited(char::<_, ()>('{'), take_till(|next| next == '}'), char('}'));
        let order = opt(preceded((multispace0, char('@'), multispace0), usize));
        match all_consuming((names, order)).parse(line) {
            Ok((_, (names, order))) => {
                let names = names.split(',').map(|name| self.word(name));
                let names = names.filter(|name| !name.text.is_empty()).collect();
                self.document.groups.push(GroupDeclaration { names, order, span });
            }
            Err(_) => {
                let error = Diagnostic::error("the sub-model is malformed").at(span);
                self.report(error.help("write it on one line as `{ A, B, C } @ 2`"));
            }
        }
    }
}

fn is_count(text: &str) -> bool {
    text.trim().parse::<u64>().is_ok()
}
