//! The Boolean level of the Universal Variability Language, with group cardinalities.

use testkit_model::{Diagnostic, Span};

use super::{Group, Logic, too_deep};
use crate::{
    limits::MAX_NESTING,
    syntax::{
        LINE_ENDS, Reader,
        infix::{self, expected, skip_blank},
    },
};

/// From the loosest to the tightest. All join to the left.
const OPERATORS: [&str; 4] = ["<=>", "=>", "|", "&"];

type Parsed<'a, T> = Result<(&'a str, T), Diagnostic>;

pub(in crate::syntax) fn recognises(text: &str) -> bool {
    let opens = |(_, word)| matches!(word, "namespace" | "include" | "imports" | "features");
    let is_heading = |line: &str| line.trim().strip_prefix("features").map(skip_blank) == Some("");
    infix::word(skip_blank(text)).is_ok_and(opens) && text.split(LINE_ENDS).any(is_heading)
}

fn unsupported(what: &str, span: Span) -> Diagnostic {
    let error = Diagnostic::error(format!("UVL's {what} are not supported")).at(span);
    error.help("only Boolean features and group cardinalities are read")
}

fn in_name(next: char) -> bool {
    next.is_alphanumeric() || "_#§%?\\';.".contains(next)
}

/// A name, bare or in quotes.
fn name(input: &str) -> Option<(&str, &str)> {
    let input = skip_blank(input);
    let (name, rest) = match input.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => input.split_at(input.find(|next| !in_name(next)).unwrap_or(input.len())),
    };
    (!name.is_empty()).then_some((rest, name))
}

/// Splits before the first of the `ends` that is outside quotes, comments and brackets.
fn split_outside<'a>(input: &'a str, ends: &[char]) -> (&'a str, &'a str) {
    let (mut rest, mut depth) = (input, 0usize);
    while let Some(next) = rest.chars().next().filter(|next| depth > 0 || !ends.contains(next)) {
        depth =
            (depth + usize::from("([{".contains(next))).saturating_sub(")]}".contains(next).into());
        let after = &rest[next.len_utf8()..];
        rest = match next {
            '"' | '\'' => after.split_once(next).map_or("", |(_, rest)| rest),
            '/' if after.starts_with('/') => {
                after.trim_start_matches(|next| !LINE_ENDS.contains(&next))
            }
            '/' if after.starts_with('*') => after.split_once("*/").map_or("", |(_, rest)| rest),
            _ if in_name(next) => after.trim_start_matches(in_name),
            _ => after,
        };
    }
    input.split_at(input.len() - rest.len())
}

/// The items of the list that `input` opens with a bracket, and what follows its `close`.
fn list(mut input: &str, close: char) -> Option<(&str, Vec<&str>)> {
    let mut items = Vec::new();
    while !input.starts_with(close) {
        let (item, rest) = split_outside(input.get(1..)?, &[',', close]);
        items.extend(Some(skip_blank(item).trim_end()).filter(|item| !item.is_empty()));
        input = rest;
    }
    Some((&input[1..], items))
}

fn group(line: &str) -> Option<Group> {
    let (rest, group) = match line.strip_prefix('[') {
        Some(inside) => {
            let (range, rest) = inside.split_once(']')?;
            let (least, most) = range.split_once("..").unwrap_or((range, range));
            let most = if most.trim() == "*" { usize::MAX } else { most.trim().parse().ok()? };
            (rest, Group::Between(least.trim().parse().ok().filter(|&least| least <= most)?, most))
        }
        None => match infix::word(line).ok()? {
            (rest, "optional") => (rest, Group::Optional),
            (rest, "mandatory") => (rest, Group::Mandatory),
            (rest, "or") => (rest, Group::OR),
            (rest, "alternative") => (rest, Group::ALTERNATIVE),
            _ => return None,
        },
    };
    skip_blank(rest).is_empty().then_some(group)
}

/// A line that later lines may be indented under.
enum Open {
    Section(Section),
    Feature(usize),
    Group { parent: usize, group: Group, children: Vec<usize>, span: Span },
    Constraint,
}

#[derive(Clone, Copy)]
enum Section {
    /// A namespace, or the language levels. What a model uses is judged where it does so.
    Remarks,
    Imports,
    Features,
    Constraints,
}

impl<'a> Reader<'a, '_> {
    pub(in crate::syntax) fn uvl(&mut self, body: &'a str) {
        self.document.case_sensitive = true;
        let mut constraints = Vec::new();
        if let Err(error) = self.uvl_lines(body, &mut constraints) {
            return self.report(error);
        }
        for constraint in constraints {
            let logic =
                self.uvl_logic(constraint, 0, 0).and_then(|(rest, logic)| match skip_blank(rest) {
                    "" => Ok(logic),
                    rest => Err(expected("`&`, `|`, `=>` or `<=>`", self.text, rest)),
                });
            self.feature_constraint(logic, self.word(constraint).span);
            if self.stopped() {
                return;
            }
        }
    }

    /// Reads the tree, and leaves the constraints for when all features are known.
    fn uvl_lines(
        &mut self,
        mut input: &'a str,
        constraints: &mut Vec<&'a str>,
    ) -> Result<(), Diagnostic> {
        let mut open: Vec<(usize, Open)> = Vec::new();
        while !input.is_empty() && !self.stopped() {
            let (whole, rest) = split_outside(input, &LINE_ENDS);
            input = rest.trim_start_matches(LINE_ENDS);
            let line = skip_blank(whole).trim_end();
            if line.is_empty() {
                continue;
            }
            let span = Span::of(line, self.text);
            let blanks = whole.chars().take_while(|next| matches!(next, ' ' | '\t'));
            let indent =
                blanks.fold(0, |at, next| if next == '\t' { at / 8 * 8 + 8 } else { at + 1 });
            let mut sibling = indent;
            while let Some((closed_indent, closed)) = open.pop_if(|(above, _)| *above >= indent) {
                sibling = closed_indent;
                self.close(closed)?;
            }
            if sibling != indent {
                return Err(
                    Diagnostic::error("this line's indentation matches no line above").at(span)
                );
            }
            let opened = match open.last_mut().map(|(_, above)| above) {
                None => Open::Section(self.section(line)?),
                Some(Open::Section(Section::Remarks)) => continue,
                Some(Open::Section(Section::Imports)) => return Err(unsupported("imports", span)),
                Some(Open::Section(Section::Constraints) | Open::Constraint) => {
                    constraints.push(line);
                    Open::Constraint
                }
                Some(Open::Section(Section::Features)) if !self.document.parameters.is_empty() => {
                    return Err(Diagnostic::error("a model has only one root").at(span));
                }
                Some(&mut Open::Feature(parent)) => {
                    let what = "`mandatory`, `optional`, `or`, `alternative` or `[n..m]`";
                    let group = group(line).ok_or_else(|| expected(what, self.text, line))?;
                    Open::Group { parent, group, children: Vec::new(), span }
                }
                Some(above) => {
                    let Some(feature) = self.uvl_feature(line, constraints)? else { break };
                    match above {
                        Open::Group { children, .. } => children.push(feature),
                        _ => self.root(feature),
                    }
                    Open::Feature(feature)
                }
            };
            open.push((indent, opened));
        }
        open.into_iter().try_for_each(|(_, closed)| self.close(closed))
    }

    fn section(&self, line: &'a str) -> Result<Section, Diagnostic> {
        match infix::word(line).map(|(rest, word)| (word, skip_blank(rest))) {
            Ok(("namespace", _) | ("include", "")) => Ok(Section::Remarks),
            Ok(("imports", "")) => Ok(Section::Imports),
            Ok(("features", "")) => Ok(Section::Features),
            Ok(("constraints", "")) => Ok(Section::Constraints),
            _ => Err(expected("`features`, `constraints` or an indented line", self.text, line)),
        }
    }

    fn close(&mut self, closed: Open) -> Result<(), Diagnostic> {
        if let Open::Group { parent, group, children, span } = closed {
            if children.is_empty() {
                return Err(Diagnostic::error("no feature is indented under this group").at(span));
            }
            self.group(parent, group, children);
        }
        Ok(())
    }

    fn uvl_feature(
        &mut self,
        line: &'a str,
        constraints: &mut Vec<&'a str>,
    ) -> Result<Option<usize>, Diagnostic> {
        let span = Span::of(line, self.text);
        let named = name(line).filter(|_| group(line).is_none());
        let (rest, first) = named.ok_or_else(|| expected("a feature", self.text, line))?;
        let (rest, feature) = match (first, name(rest)) {
            ("Boolean", Some(typed)) => typed,
            ("Integer" | "Real" | "String", Some(_)) => {
                return Err(unsupported("typed features", span));
            }
            _ => (rest, first),
        };
        let (rest, attributes) = match skip_blank(rest) {
            rest if rest.starts_with("cardinality") => {
                return Err(unsupported("feature cardinalities", span));
            }
            rest if rest.starts_with('{') => list(rest, '}').ok_or_else(|| self.unclosed(rest))?,
            rest => (rest, Vec::new()),
        };
        if !skip_blank(rest).is_empty() {
            let error = expected("`{` or the end of the line", self.text, rest);
            return Err(error.help("put a name with spaces or signs in double quotes"));
        }
        let mut is_abstract = false;
        for (value, key) in attributes.into_iter().filter_map(name) {
            match (key, skip_blank(value)) {
                ("constraint", value) => constraints.push(value),
                ("constraints", value) if value.starts_with('[') => {
                    constraints.extend(list(value, ']').ok_or_else(|| self.unclosed(value))?.1);
                }
                ("constraints", value) => return Err(expected("`[`", self.text, value)),
                (_, value) => {
                    // After a lost comma, a constraint would pass for part of this value.
                    let (value, rest) = split_outside(value, &[' ', '\t', '\r', '\n']);
                    if !skip_blank(rest).is_empty() {
                        return Err(expected("`,` or `}`", self.text, rest));
                    } else if key == "abstract" {
                        is_abstract = value.is_empty() || value.starts_with("true");
                    }
                }
            }
        }
        Ok(self.feature(feature.into(), Span::of(feature, self.text), is_abstract))
    }

    fn unclosed(&self, list: &str) -> Diagnostic {
        Diagnostic::error("this bracket is never closed").at(Span::of(&list[..1], self.text))
    }

    /// A chain of the operator at `level`.
    fn uvl_logic(&self, input: &'a str, level: usize, mut depth: usize) -> Parsed<'a, Logic> {
        let Some(&operator) = OPERATORS.get(level) else { return self.uvl_operand(input, depth) };
        let (mut input, mut left) = self.uvl_logic(input, level + 1, depth)?;
        while let Some(rest) = skip_blank(input).strip_prefix(operator) {
            depth += usize::from(operator.ends_with('>'));
            let (rest, right) = self.uvl_logic(rest, level + 1, depth)?;
            input = rest;
            match (operator, &mut left) {
                ("&", Logic::All(parts)) | ("|", Logic::Any(parts)) => parts.push(right),
                ("&", _) => left = Logic::All(vec![left, right]),
                ("|", _) => left = Logic::Any(vec![left, right]),
                ("=>", _) => left = left.implies(right),
                _ => left = Logic::Same(Box::new([left, right])),
            }
        }
        Ok((input, left))
    }

    fn uvl_operand(&self, input: &'a str, depth: usize) -> Parsed<'a, Logic> {
        let input = skip_blank(input);
        if depth > MAX_NESTING {
            return Err(too_deep(Span::of(&input[..0], self.text)));
        } else if let Some(rest) = input.strip_prefix('!') {
            let (rest, inner) = self.uvl_operand(rest, depth + 1)?;
            return Ok((rest, Logic::Not(Box::new(inner))));
        } else if let Some(rest) = input.strip_prefix('(') {
            let (rest, inner) = self.uvl_logic(rest, 0, depth + 1)?;
            let closed = skip_blank(rest).strip_prefix(')');
            return Ok((closed.ok_or_else(|| expected("`)`", self.text, rest))?, inner));
        }
        let (rest, feature) = name(input).ok_or_else(|| expected("a feature", self.text, input))?;
        let (span, next) = (Span::of(feature, self.text), skip_blank(rest));
        let computes = next.starts_with(['<', '>', '=', '!', '+', '-', '*', '/', '(', '.']);
        if computes && !OPERATORS.iter().any(|operator| next.starts_with(operator)) {
            return Err(unsupported("arithmetic and string constraints", span));
        }
        Ok((rest, self.named_feature(feature, span)?))
    }
}
