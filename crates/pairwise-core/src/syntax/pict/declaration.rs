//! The statements that take one line: parameters and sub-models.

use itertools::Itertools;
use nom::{
    Parser,
    bytes::complete::take_till,
    character::complete::{char, multispace0, usize},
    combinator::{all_consuming, opt},
    sequence::{delimited, preceded},
};
use testkit_model::{Diagnostic, Span};

use crate::syntax::{Declaration, GroupDeclaration, Reader, ValueDeclaration, Word};

impl<'a> Reader<'a, '_> {
    pub(super) fn parameter(&mut self, line: &'a str) {
        let separator = self.dialect.separator;
        let Some((name, list)) = line.split_once(':').or_else(|| line.split_once(separator)) else {
            let error = Diagnostic::error("expected a parameter, a sub-model or a constraint");
            let help = "write a parameter on one line as `Name: a, b`; a comment starts with `#`";
            return self.report(error.at(self.word(line).span).help(help));
        };
        let own_order = name
            .rsplit_once('@')
            .and_then(|(name, order)| Some((name, order.trim().parse().ok()?)));
        let (name, order) = own_order
            .map_or((name, None), |(name, order)| (name, Some(order).filter(|&order| order > 0)));
        let name = self.word(name);
        let list = self.without_comment(list).trim();
        let list = self.without_final_separator(list);
        let mut values = Vec::new();
        for part in list.split(separator).filter(|_| !list.is_empty()) {
            let value = self.word(part);
            let named = value.text.strip_prefix('<').and_then(|text| text.strip_suffix('>'));
            match named.and_then(|name| self.places.get(&self.key(name.trim())).copied()) {
                _ if self.stopped() => return,
                Some(other) => values.extend(self.values_of(other, value.span)),
                // Spaces that line values up are not values.
                _ if value.text.is_empty() && separator.is_whitespace() => {}
                _ if !self.has_room(
                    part.split(self.dialect.alias_separator).count(),
                    value.text.len(),
                    value.span,
                ) =>
                {
                    return;
                }
                _ => {
                    self.check_value(value, part.len() == list.len());
                    values.push(self.value(value.text));
                }
            }
        }
        let is_result = name.text.starts_with('$');
        self.declare(Declaration { order, is_result, ..Declaration::plain(name, values) });
    }

    /// `~name | alias (weight)`, of which only the name is needed.
    fn value(&self, text: &'a str) -> ValueDeclaration<'a> {
        let weighted = text.strip_suffix(')').and_then(|text| text.rsplit_once('(')).and_then(
            |(names, weight)| {
                let weight: f64 = weight.trim().parse().ok()?;
                (weight >= 1.0 && weight.is_finite() && !names.is_empty())
                    .then_some((names, Some(weight as u32)))
            },
        );
        let (names, weight) = weighted.unwrap_or((text, None));
        let positive = names.strip_prefix(self.dialect.negative_prefix);
        let mut names = positive
            .unwrap_or(names)
            .split(self.dialect.alias_separator)
            .map(|name| self.word(name));
        let first = names.next().expect("splitting gives at least one part");
        let is_negative = positive.is_some();
        ValueDeclaration {
            aliases: names.collect(),
            weight,
            is_negative,
            ..ValueDeclaration::plain(first.text, first.span)
        }
    }

    /// Each once, so that repeated reuse cannot double a list on every line.
    fn values_of(&mut self, other: usize, span: Span) -> Vec<ValueDeclaration<'a>> {
        let lengths = self.document.parameters[other].values.iter().flat_map(|value| {
            value.aliases.iter().map(|alias| alias.text.len()).chain([value.text.len()])
        });
        if !self.has_room(lengths.clone().count(), lengths.sum(), span) {
            return Vec::new();
        }
        let values = self.document.parameters[other].values.iter();
        values.unique_by(|value| (&value.text, value.is_negative)).cloned().collect()
    }

    /// A `#` with space on both sides starts a comment. `C#`, `#fff` and `*, #, 0` are values.
    fn without_comment(&mut self, list: &'a str) -> &'a str {
        let start = list.match_indices('#').map(|(place, _)| place).find(|&place| {
            let (before, after) = (&list[..place], &list[place + 1..]);
            if self.dialect.separator.is_whitespace() || !before.ends_with(char::is_whitespace) {
                return false;
            }
            let remark = after.trim_start_matches('#');
            remark.starts_with(char::is_whitespace)
                && remark.trim_start().starts_with(|next| next != self.dialect.separator)
        });
        let (list, comment) = list.split_at(start.unwrap_or(list.len()));
        if comment.contains(self.dialect.separator) || comment.get(1..).is_some_and(is_count) {
            let warning = Diagnostic::warning("this is read as a comment, not as values");
            let help = "put a comment on a line of its own; in a value, write no space after `#`";
            self.report(warning.at(self.word(comment).span).help(help));
        }
        list
    }

    fn without_final_separator(&mut self, list: &'a str) -> &'a str {
        let kept = list
            .trim_end_matches(|last: char| last == self.dialect.separator || last.is_whitespace());
        if kept.len() < list.len() {
            let warning = Diagnostic::warning("the separator at the end of the line is ignored");
            self.report(warning.at(self.word(&list[kept.len()..]).span));
        }
        kept
    }

    fn check_value(&mut self, value: Word<'a>, alone: bool) {
        let text = value.text;
        let remark = text.split_whitespace().skip(1).find_map(|word| word.strip_prefix('#'));
        let diagnostic = if text.is_empty() {
            Diagnostic::warning("a value is empty").help("if that is not meant, remove a separator")
        } else if text.split(self.dialect.alias_separator).any(|name| name.trim().is_empty()) {
            Diagnostic::warning("this is read as aliases, of which one is empty")
                .help("to use this character in a value, choose another alias separator")
        } else if remark.is_some_and(|remark| !is_count(remark)) {
            Diagnostic::warning("the `#` and what follows it are part of this value")
                .help("to start a comment, write a space and some text after `#`")
        } else if alone && self.dialect.separator == ',' && text.contains([';', '，', '、']) {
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

    pub(super) fn sub_model(&mut self, line: &'a str) {
        let end = line.find('}').and_then(|brace| Some(brace + line[brace..].find('#')?));
        let line = line[..end.unwrap_or(line.len())].trim_end();
        let span = Span::of(line, self.text);
        let names = delimited(char::<_, ()>('{'), take_till(|next| next == '}'), char('}'));
        let order = opt(preceded((multispace0, char('@'), multispace0), usize));
        match all_consuming((names, order)).parse(line) {
            Ok((_, (names, order))) => {
                let separator = if names.contains(',') { ',' } else { self.dialect.separator };
                let names = names.split(separator).map(|name| self.word(name));
                let names = names.filter(|name| !name.text.is_empty()).collect();
                self.document.groups.push(GroupDeclaration {
                    names,
                    order,
                    is_sub_model: true,
                    span,
                });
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
