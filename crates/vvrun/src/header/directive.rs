//! One directive: its keyword, its attributes and its value.

use std::sync::Arc;

use testkit_model::{Diagnostic, Source, Span, Style};

use crate::expr::{Comparison, Expr, Slash, Term, Wildcard};

/// What a directive does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    TestName,
    Parameterize,
    Analyze,
    DependsOn,
    Keywords,
    Enable,
    SkipIf,
    Timeout,
    Link,
    Copy,
    Sources,
    Baseline,
    Preload,
    Include,
    Cover,
    Constraint,
    Expect,
    Converges,
    Extrapolate,
    Compare,
    Performance,
    Resources,
    Watch,
    Environment,
}

/// What an attribute may limit a directive to.
#[derive(Clone, Copy, PartialEq)]
enum Filter {
    TestName,
    Platform,
    Option,
    Parameter,
}

const UNFILTERED: &[Filter] = &[];
const BY_NAME: &[Filter] = &[Filter::TestName];
/// For what makes the instances, and so cannot depend on their parameters.
const BY_TEST: &[Filter] = &[Filter::TestName, Filter::Platform, Filter::Option];
/// All four filters. `Header` applies those on platforms and options, `Family::all` that on the
/// test's name, and `Filtered` that on parameters.
const BY_INSTANCE: &[Filter] =
    &[Filter::TestName, Filter::Platform, Filter::Option, Filter::Parameter];

/// Each spelling, its filters and its other attributes.
const KEYWORDS: &[(&str, Keyword, &[Filter], &[&str])] = &[
    ("testname", Keyword::TestName, UNFILTERED, &[]),
    ("name", Keyword::TestName, UNFILTERED, &[]),
    ("parameterize", Keyword::Parameterize, BY_TEST, PARAMETERIZE_ATTRIBUTES),
    ("analyze", Keyword::Analyze, BY_TEST, &[]),
    ("depends on", Keyword::DependsOn, BY_INSTANCE, &["result", "expect"]),
    ("keywords", Keyword::Keywords, &[Filter::TestName, Filter::Parameter], &[]),
    ("enable", Keyword::Enable, BY_NAME, &["platform", "platforms", "option", "options"]),
    ("skipif", Keyword::SkipIf, UNFILTERED, &["reason"]),
    ("timeout", Keyword::Timeout, BY_INSTANCE, &[]),
    ("link", Keyword::Link, BY_INSTANCE, &["rename"]),
    ("copy", Keyword::Copy, BY_INSTANCE, &["rename"]),
    ("sources", Keyword::Sources, BY_NAME, &[]),
    ("baseline", Keyword::Baseline, BY_INSTANCE, &[]),
    ("preload", Keyword::Preload, BY_INSTANCE, &[]),
    ("include", Keyword::Include, BY_TEST, &[]),
    ("insert directive file", Keyword::Include, BY_TEST, &[]),
    ("cover", Keyword::Cover, BY_TEST, &[]),
    ("constraint", Keyword::Constraint, BY_TEST, &[]),
    ("expect", Keyword::Expect, BY_INSTANCE, &["file", "analyze"]),
    ("converges", Keyword::Converges, BY_INSTANCE, &["tolerance", "floor", "dimensions"]),
    (
        "extrapolate",
        Keyword::Extrapolate,
        BY_INSTANCE,
        &["tolerance", "gci", "dimensions", "oscillating"],
    ),
    ("compare", Keyword::Compare, BY_INSTANCE, COMPARE_ATTRIBUTES),
    ("performance", Keyword::Performance, BY_INSTANCE, &["unit", "analyze"]),
    ("resources", Keyword::Resources, BY_INSTANCE, &[]),
    ("watch", Keyword::Watch, BY_INSTANCE, &[]),
    ("environment", Keyword::Environment, BY_INSTANCE, &[]),
];

const COMPARE_ATTRIBUTES: &[&str] =
    &["rel", "abs", "columns", "ignore", "ignore_lines", "ignore_matching", "analyze"];

const PARAMETERIZE_ATTRIBUTES: &[&str] =
    &["int", "float", "str", "autotype", "staged", "generator"];

const FILTERS: &[(&str, Filter)] = &[
    ("testname", Filter::TestName),
    ("platform", Filter::Platform),
    ("platforms", Filter::Platform),
    ("option", Filter::Option),
    ("options", Filter::Option),
    ("parameter", Filter::Parameter),
    ("parameters", Filter::Parameter),
];

/// A file's name and text.
#[derive(Debug)]
pub struct Text {
    pub name: String,
    pub text: String,
}

impl Text {
    pub fn problem(&self, diagnostic: &Diagnostic) -> Problem {
        let source = Source { name: &self.name, text: &self.text };
        Problem {
            is_error: diagnostic.is_error(),
            shown: diagnostic.render(source, Style::Colored),
        }
    }
}

/// A diagnostic, rendered with its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub is_error: bool,
    pub shown: String,
}

impl Problem {
    /// An error that has no place in a file.
    pub fn plain(message: impl Into<String>) -> Self {
        Text { name: String::new(), text: String::new() }.problem(&Diagnostic::error(message))
    }
}

/// Where a directive stands.
#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Text>,
    pub span: Span,
}

impl Place {
    /// Points `diagnostic` at the last `part` of the directive, or else at all of it.
    pub fn report(&self, part: &str, diagnostic: Diagnostic) -> Problem {
        let found = self.source.text[self.span.range()].rfind(part).filter(|_| !part.is_empty());
        let start = found.map(|offset| self.span.start + offset);
        let span = start.map_or(self.span, |start| (start..start + part.len()).into());
        self.source.problem(&diagnostic.at(span))
    }

    pub fn error(&self, part: &str, message: impl Into<String>) -> Problem {
        self.report(part, Diagnostic::error(message))
    }

    pub fn expression<T: Term>(&self, text: &str, slash: Slash) -> Result<Expr<T>, Problem> {
        Expr::parse(text, slash).map_err(|message| self.error(text, message))
    }
}

/// A name, and a value that is empty for a flag.
pub type Attribute = (String, String);

#[derive(Clone, Debug)]
pub struct Directive {
    pub keyword: Keyword,
    /// Those that are not filters.
    pub attributes: Vec<Attribute>,
    pub value: String,
    pub place: Place,
    /// Shared with the directives of the file that it includes.
    pub for_tests: Vec<Arc<Expr<Wildcard>>>,
    pub for_platforms: Vec<Expr<Wildcard>>,
    pub for_options: Vec<Expr<Wildcard>>,
    pub for_parameters: Vec<Expr<Comparison>>,
}

impl Directive {
    /// Reads a directive from its lines, which are slices of `source`. An unknown keyword gives a
    /// problem that is only a warning.
    pub fn parse(lines: &[&str], source: &Arc<Text>) -> Result<Self, Problem> {
        let span =
            Span::of(lines[0], &source.text).to(Span::of(lines[lines.len() - 1], &source.text));
        let place = Place { source: source.clone(), span };
        let whole = lines.join(" ");
        let typed = whole.split([':', '=', '(']).next().unwrap_or_default();
        let typed = typed.split(" #").next().unwrap_or_default().trim_end();
        let spelling = typed.split_whitespace().collect::<Vec<_>>().join(" ");
        let Some(&(_, keyword, filters, others)) = KEYWORDS.iter().find(|it| it.0 == spelling)
        else {
            let start = &lines[0][..lines[0].floor_char_boundary(typed.len())];
            return Err(source.problem(&unknown(&spelling).at(Span::of(start, &source.text))));
        };
        // Python finds the comment in an expression itself.
        let text =
            if keyword == Keyword::SkipIf { whole.clone() } else { uncommented(lines, keyword) };
        if text.contains(char::REPLACEMENT_CHARACTER) {
            let error = Diagnostic::error("this directive is not valid UTF-8");
            return Err(place.report("\u{fffd}", error.help("save the file as UTF-8")));
        }
        let rest = text.get(typed.len()..).unwrap_or_default();
        let (attributes, rest) = attributes(rest, &place)?;
        let value = match rest.chars().next() {
            Some(':' | '=') => rest[1..].trim().to_owned(),
            Some('#') | None => String::new(),
            Some(_) => {
                let error = Diagnostic::error("expected `:` or `=` after the attributes")
                    .help("a value that holds parentheses needs double quotes");
                return Err(place.report(rest, error));
            }
        };
        let mut directive = Self {
            keyword,
            attributes: Vec::new(),
            value,
            place,
            for_tests: Vec::new(),
            for_platforms: Vec::new(),
            for_options: Vec::new(),
            for_parameters: Vec::new(),
        };
        let filters = || FILTERS.iter().filter(|(_, filter)| filters.contains(filter));
        for (name, value) in attributes {
            let place = &directive.place;
            match filters().find(|filter| filter.0 == name).map(|filter| filter.1) {
                Some(Filter::TestName) => {
                    directive.for_tests.push(Arc::new(place.expression(&value, Slash::Refused)?))
                }
                Some(Filter::Platform) => {
                    directive.for_platforms.push(place.expression(&value, Slash::Refused)?)
                }
                Some(Filter::Option) => {
                    directive.for_options.push(place.expression(&value, Slash::Refused)?)
                }
                Some(Filter::Parameter) => {
                    directive.for_parameters.push(place.expression(&value, Slash::Refused)?)
                }
                None if others.contains(&&*name) => directive.attributes.push((name, value)),
                None => {
                    let known: Vec<_> =
                        filters().map(|it| it.0).chain(others.iter().copied()).collect();
                    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
                    let error =
                        Diagnostic::error(format!("`{spelling}` has no attribute `{name}`"));
                    return Err(place.report(&name, error.help(format!("it takes: {known}"))));
                }
            }
        }
        Ok(directive)
    }

    /// Its bytes in the file.
    pub fn size(&self) -> usize {
        self.place.span.range().len()
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        attribute(&self.attributes, name)
    }

    pub fn error(&self, part: &str, message: impl Into<String>) -> Problem {
        self.place.error(part, message)
    }

    /// The value, which must be there.
    pub fn required(&self) -> Result<&str, Problem> {
        match &*self.value {
            "" => Err(self.error("", "this directive needs a value after `:` or `=`")),
            value => Ok(value),
        }
    }
}

pub fn attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a str> {
    attributes.iter().rfind(|it| it.0 == name).map(|it| it.1.as_str())
}

/// A near miss of a keyword is an error, as ignoring it would run another test than was meant.
fn unknown(typed: &str) -> Diagnostic {
    let lower = typed.to_lowercase();
    let message = format!("unknown keyword `{typed:.200}`");
    let is_near = |known: &&str| {
        // A long keyword may be two edits away, but not `compare`: `compile` is no slip for it.
        let reach = if known.len() > 6 && *known != "compare" { 2 } else { 1 };
        let squeezed = |text: &str| text.replace([' ', '_', '-'], "");
        // In `name`, `link` or `watch`, one changed letter makes just another word, such as `batch`.
        let is_other_word =
            (known.len() == 4 || *known == "watch") && strsim::hamming(known, &lower) == Ok(1);
        known.len().abs_diff(lower.len()) <= 4
            && strsim::osa_distance(&squeezed(known), &squeezed(&lower)) <= reach
            && !is_other_word
    };
    if typed.is_empty() {
        return Diagnostic::error("this directive has no keyword");
    }
    let known = || KEYWORDS.iter().map(|it| it.0);
    if let Some(known) =
        known().find(|it| lower.strip_prefix(it).is_some_and(|it| it.starts_with(' ')))
    {
        return Diagnostic::error(message).help(format!("did you mean `{known} :`, with a colon?"));
    }
    match known().filter(is_near).min_by_key(|known| strsim::osa_distance(known, &lower)) {
        Some(known) => Diagnostic::error(message).help(format!("did you mean `{known}`?")),
        None => Diagnostic::warning(message).help("the directive is ignored"),
    }
}

/// Joins the lines without their trailing comments. Where the value is a list of words, `#1` is a
/// word, and only a `#` that stands alone starts a comment.
fn uncommented(lines: &[&str], keyword: Keyword) -> String {
    let has_words = matches!(keyword, Keyword::Parameterize | Keyword::Keywords);
    let (mut quoted, mut in_attributes, mut in_value) = (false, false, false);
    let mut kept = Vec::new();
    for line in lines {
        let mut after_blank = true;
        let end = line.char_indices().find(|&(at, it)| {
            match it {
                '"' => quoted = !quoted,
                '(' | ')' if !quoted && !in_value => in_attributes = it == '(',
                ':' | '=' if !in_attributes => in_value = true,
                _ => {}
            }
            let stands_alone = || {
                line[at..].trim_start_matches('#').chars().next().is_none_or(char::is_whitespace)
            };
            let starts_word = std::mem::replace(&mut after_blank, it.is_whitespace());
            it == '#' && starts_word && !quoted && !in_attributes && (!has_words || stands_alone())
        });
        kept.push(&line[..end.map_or(line.len(), |it| it.0)]);
    }
    kept.join(" ")
}

/// Reads `(a=b, c)`, if the text starts with that, and returns what follows.
pub fn attributes<'a>(text: &'a str, place: &Place) -> Result<(Vec<Attribute>, &'a str), Problem> {
    let Some(inside) = text.trim().strip_prefix('(') else { return Ok((Vec::new(), text.trim())) };
    let mut items = Vec::new();
    let (mut quoted, mut start) = (false, 0);
    for (at, it) in inside.char_indices() {
        quoted ^= it == '"';
        let is_prose = || {
            let item = inside[start..].trim_start();
            quoted && (item.starts_with("reason") || item.starts_with("ignore_matching"))
        };
        if it == ',' && !is_prose() || it == ')' && !quoted {
            let item = inside[start..at].trim();
            let (name, value) = item.split_once('=').unwrap_or((item, ""));
            if !item.is_empty() {
                items.push((name.trim().to_owned(), value.trim().trim_matches('"').to_owned()));
            }
            start = at + 1;
            if it == ')' {
                return Ok((items, inside[start..].trim()));
            }
        }
    }
    Err(place.error("(", "the attributes have no closing `)`"))
}
