//! Regexes, their matches and Java's `Matcher`.

use std::cell::Cell;

use super::{Eval, Invocation, Machine, Native, SeqKind, Value, failed, throw};
use crate::ir::Site;
use natsym_core::scalar::{Op, Prim, Term, regex};

/// A match of a regex, or a `Matcher`.
pub struct Match {
    text: Term,
    pattern: Term,
    /// Whether the last call was to match the whole text.
    whole: Cell<bool>,
    /// How many times it has searched.
    searches: Cell<usize>,
}

fn found<'p>(text: &Term, pattern: &Term, searches: usize) -> Value<'p> {
    let (text, pattern) = (text.clone(), pattern.clone());
    Value::native(Native::Match(Match {
        text,
        pattern,
        whole: false.into(),
        searches: searches.into(),
    }))
}

impl<'p> Machine<'p> {
    /// Every match. Only the first has terms, so this pins the text.
    fn all_matches(
        &mut self,
        text: &Term,
        pattern: &Term,
        site: Site,
    ) -> Eval<'p, Vec<regex::Groups>> {
        let all = regex::all_groups(
            &self.recorder.concretize(text).to_string(),
            &pattern.value.to_string(),
        );
        let all = all.map_err(|it| failed(it, site))?;
        self.spend(all.len(), site)?;
        Ok(all)
    }

    fn span(
        &mut self,
        found: &Match,
        group: &Term,
        site: Site,
    ) -> Eval<'p, Option<std::ops::Range<usize>>> {
        let groups = match found.searches.get().checked_sub(1) {
            Some(at) if !found.whole.get() => {
                self.all_matches(&found.text, &found.pattern, site)?.into_iter().nth(at)
            }
            _ => regex::groups(
                &self.recorder.concretize(&found.text).to_string(),
                &found.pattern.value.to_string(),
                true,
            )
            .map_err(|it| failed(it, site))?,
        };
        let groups =
            groups.ok_or_else(|| throw("IllegalStateException", "No match found", site))?;
        let span = self
            .recorder
            .concretize(group)
            .whole()
            .and_then(|at| groups.get(usize::try_from(at).ok()?).cloned());
        span.ok_or_else(|| throw("IndexOutOfBoundsException", "No such group", site))
    }

    pub(super) fn group(&mut self, found: &Match, at: Term, site: Site) -> Eval<'p, Term> {
        if found.searches.get() > 1 {
            let (span, text) = (self.span(found, &at, site)?, found.text.value.to_string());
            return Ok(span.map_or(Prim::Null, |span| text[span].into()).into());
        }
        self.op(
            Op::Group { whole: found.whole.get() },
            &[found.text.clone(), found.pattern.clone(), at],
            site,
        )
    }

    fn replace_each(
        &mut self,
        text: &Term,
        pattern: &Term,
        function: &Value<'p>,
        site: Site,
    ) -> Eval<'p> {
        let (source, mut result, mut copied) = (text.value.to_string(), String::new(), 0);
        for (at, groups) in self.all_matches(text, pattern, site)?.into_iter().enumerate() {
            let span = groups[0].clone().unwrap_or_default();
            let new = self.apply(function, vec![found(text, pattern, at + 1)], site)?;
            let new = self.show(&new, site)?.value.to_string();
            if new.contains(['$', '\\']) {
                return Err(self.beyond("a computed replacement that names a group", site));
            }
            result.extend([&source[copied..span.start], &new]);
            copied = span.end;
        }
        Ok((result + &source[copied..]).into())
    }

    pub(super) fn regex_method(&mut self, pattern: &Term, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        if let ("replaceAllIn", [Value::Scalar(text), function @ Value::Function(_)]) =
            (invocation.name, &invocation.args[..])
        {
            return self.replace_each(text, pattern, function, site);
        }
        let args = invocation.terms().ok_or_else(|| invocation.unknown("Regex"))?;
        Ok(match (invocation.name, &args[..]) {
            ("pattern" | "unanchored" | "anchored", []) => Value::native(Native::Regex {
                pattern: pattern.clone(),
                whole: invocation.name != "unanchored",
            }),
            ("findPrefixOf" | "findPrefixMatchOf", [_]) => {
                let anchored =
                    Term::of(Op::Concat, &[r"\A(?:".into(), pattern.clone(), ")".into()]);
                let name = if invocation.name == "findPrefixOf" {
                    "findFirstIn"
                } else {
                    "findFirstMatchIn"
                };
                self.regex_method(&anchored, &invocation.instead(name, invocation.args.clone()))?
            }
            ("regex", []) => pattern.clone().into(),
            ("matcher", [text]) => found(text, pattern, 0),
            ("split", [text, limit @ ..]) => {
                let limit =
                    limit.first().and_then(|it| self.recorder.concretize(it).whole()).unwrap_or(0);
                self.split(text, &pattern.value, limit, site)?
            }
            ("replaceAllIn" | "replaceFirstIn", [text, to]) => {
                let op = if invocation.name == "replaceAllIn" {
                    Op::ReplaceAll
                } else {
                    Op::ReplaceFirst
                };
                self.op(op, &[text.clone(), pattern.clone(), to.clone()], site)?.into()
            }
            ("findFirstIn" | "findFirstMatchIn" | "findAllIn" | "findAllMatchIn", [text]) => {
                let finds =
                    self.op(Op::Matches { whole: false }, &[text.clone(), pattern.clone()], site)?;
                let (is_all, as_text) =
                    (invocation.name.starts_with("findAll"), !invocation.name.contains("Match"));
                let mut matches = Vec::from_iter(
                    self.recorder.decide(&finds, site).then(|| found(text, pattern, 1)),
                );
                if let (true, [first]) = (as_text, &mut matches[..]) {
                    *first = self.show(first, site)?.into();
                }
                if !is_all {
                    return Ok(Value::option(matches.pop()));
                }
                let source = text.value.to_string();
                for (at, groups) in
                    self.all_matches(text, pattern, site)?.into_iter().enumerate().skip(1)
                {
                    let span = groups[0].clone().unwrap_or_default();
                    matches.push(if as_text {
                        source[span].into()
                    } else {
                        found(text, pattern, at + 1)
                    });
                }
                self.seq(SeqKind::Iterator, matches)
            }
            _ => return Err(invocation.unknown("Regex")),
        })
    }

    pub(super) fn match_method(&mut self, found: &Match, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, Match { text, pattern, whole, searches }) = (invocation.site, found);
        let args = invocation.terms().ok_or_else(|| invocation.unknown("Match"))?;
        let at = args.first().cloned().unwrap_or(0.into());
        Ok(match (invocation.name, &args[..]) {
            ("find", []) if searches.get() > 0 => (searches.replace(searches.get() + 1)
                < self.all_matches(text, pattern, site)?.len())
            .into(),
            ("matches" | "find", []) => {
                whole.set(invocation.name == "matches");
                searches.set((invocation.name == "find").into());
                self.op(Op::Matches { whole: whole.get() }, &[text.clone(), pattern.clone()], site)?
                    .into()
            }
            ("group" | "matched", [] | [_]) => self.group(found, at, site)?.into(),
            ("start" | "end", [] | [_]) => match self.span(found, &at, site)? {
                Some(span) => {
                    let offset = if invocation.name == "end" { span.end } else { span.start };
                    text.value.to_string()[..offset].encode_utf16().count().into()
                }
                None => (-1).into(),
            },
            ("replaceAll" | "replaceFirst", [to]) => self.send(
                &text.clone().into(),
                invocation.name,
                vec![pattern.clone().into(), to.clone().into()],
                site,
            )?,
            ("subgroups" | "groupCount", []) => {
                let count = regex::group_count(&pattern.value.to_string())
                    .map_err(|it| failed(it, site))?;
                if invocation.name == "groupCount" {
                    return Ok(count.into());
                }
                let groups =
                    (1..=count).map(|at| self.group(found, at.into(), site).map(Value::from));
                let groups = groups.collect::<Eval<'p, _>>()?;
                self.seq(SeqKind::List, groups)
            }
            _ => return Err(invocation.unknown("Match")),
        })
    }
}
