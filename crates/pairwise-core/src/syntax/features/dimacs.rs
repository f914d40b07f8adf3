//! DIMACS CNF, with the comments that name variables (`c 7 NAME`) and choose those to cover
//! (`c p show 1 2 0`, or the older `c ind 1 2 0`).

use rustc_hash::FxHashSet;
use testkit_model::{Diagnostic, Span};

use super::Logic;
use crate::{
    limits::{MAX_PARAMETERS, too_many_parameters},
    syntax::{LINE_ENDS, Reader},
};

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(LINE_ENDS).map(str::trim).filter(|line| !line.is_empty())
}

/// The problem line, if only comments stand before it.
pub(in crate::syntax) fn heading(text: &str) -> Option<&str> {
    let line = lines(text).find(|line| !line.starts_with('c'))?;
    (line.split_whitespace().take(2).eq(["p", "cnf"]) && !line.contains([':', ','])).then_some(line)
}

impl<'a> Reader<'a, '_> {
    pub(in crate::syntax) fn dimacs(&mut self, body: &'a str, heading: &'a str) {
        self.document.case_sensitive = true;
        let span = self.word(heading).span;
        let counts: Result<Vec<usize>, _> =
            heading.split_whitespace().skip(2).map(str::parse).collect();
        let Ok(&[variables, clauses]) = counts.as_deref() else {
            return self.report(Diagnostic::error("expected `p cnf VARIABLES CLAUSES`").at(span));
        };
        if variables > MAX_PARAMETERS {
            return self.document.faults.too_large(too_many_parameters().at(span));
        }
        self.variables(body, variables, span);
        self.clauses(&self.text[span.end..], variables);
        // A file that was cut short would give rows that break its lost clauses.
        let found = self.document.rules.len();
        if found != clauses && self.document.faults.errors() == 0 {
            let message = format!("this line promises {clauses} clauses, but the file has {found}");
            self.report_constraint(Diagnostic::error(message).at(span));
        }
    }

    fn variables(&mut self, body: &'a str, count: usize, heading: Span) {
        let (mut names, mut shown) = (vec![None; count], None);
        for line in lines(body) {
            let mut words = line.split_whitespace();
            match (words.next(), words.next()) {
                (Some("c"), Some(word))
                    if word == "ind" || word == "p" && words.next() == Some("show") =>
                {
                    let shown = shown.get_or_insert_with(|| vec![false; count]);
                    for word in words {
                        if let Some(Logic::On(place) | Logic::Off(place)) =
                            self.literal(word, count)
                        {
                            shown[place] = true;
                        }
                    }
                }
                (Some("c"), Some(number)) => {
                    // Kconfig's extractors put a `$` after the number of a helper variable.
                    if let Ok(number) = number.trim_end_matches('$').parse::<usize>()
                        && let Some(name @ None) = names.get_mut(number.wrapping_sub(1))
                        && let words @ [first, ..] = &words.collect::<Vec<_>>()[..]
                    {
                        let span = self.word(first).span.start..self.word(line).span.end;
                        *name = Some((words.join(" "), Span::from(span)));
                    }
                }
                _ => {}
            }
        }
        let mut taken = FxHashSet::default();
        for (place, name) in names.into_iter().enumerate() {
            let (mut name, span) = name.unwrap_or_else(|| ((place + 1).to_string(), heading));
            if !taken.insert(name.clone()) {
                name = format!("{name} ({})", place + 1);
                let message = format!("an earlier variable has this name, so this one is `{name}`");
                self.report(Diagnostic::warning(message).at(span));
            }
            self.feature(name, span, shown.as_ref().is_some_and(|shown| !shown[place]));
        }
    }

    fn clauses(&mut self, text: &'a str, variables: usize) {
        let (mut literals, mut span) = (Vec::new(), None::<Span>);
        // SATLIB's files end with a `%`.
        let lines =
            lines(text).take_while(|&line| line != "%").filter(|line| !line.starts_with('c'));
        for word in lines.flat_map(str::split_whitespace) {
            let here = Span::of(word, self.text);
            let whole = span.take().map_or(here, |start| start.to(here));
            if self.stopped() {
                return;
            } else if word == "0" {
                self.feature_constraint(Ok(Logic::Any(std::mem::take(&mut literals))), whole);
            } else {
                literals.extend(self.literal(word, variables));
                span = Some(whole);
            }
        }
        if let Some(span) = span {
            self.report_constraint(
                Diagnostic::error("the last clause does not end with 0").at(span),
            );
        }
    }

    /// Nothing for the 0 that ends a list, or after reporting an error.
    fn literal(&mut self, word: &'a str, variables: usize) -> Option<Logic> {
        match word.parse::<isize>() {
            _ if word == "0" => None,
            Ok(number) if (1..=variables).contains(&number.unsigned_abs()) => {
                let place = number.unsigned_abs() - 1;
                Some(if number > 0 { Logic::On(place) } else { Logic::Off(place) })
            }
            _ => {
                let message = format!("expected a variable from 1 to {variables}, found `{word}`");
                self.report_constraint(Diagnostic::error(message).at(self.word(word).span));
                None
            }
        }
    }
}
