//! Word and parameter expressions.

use std::cmp::Ordering;

use nom::branch::alt;
use nom::bytes::complete::take_while1;
use nom::character::complete::{char, multispace0};
use nom::combinator::{all_consuming, verify};
use nom::multi::separated_list1;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};
use testkit_model::{Number, Value};

use crate::Status;

/// How deep parentheses and `not` may nest.
const MAX_DEPTH: usize = 64;

/// The longest word with wildcards, as matching recurses at each `*`.
const MAX_WILDCARD: usize = 4096;

/// A parameter's name and value.
pub type Binding<'a> = (&'a str, &'a Value);

/// Whether the text may be a test name, a keyword, an option or a parameter value.
pub fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_word_character)
}

fn is_word_character(it: char) -> bool {
    it.is_alphanumeric() || "_.-=+#@^%:~".contains(it)
}

/// Whether the text may name a parameter.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|it: char| !it.is_ascii_digit())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

/// In the shell `**` is just `*`.
pub fn single_stars(pattern: &str) -> String {
    let mut characters: Vec<char> = pattern.chars().collect();
    characters.dedup_by(|next, last| *next == '*' && *last == '*');
    characters.into_iter().collect()
}

/// A shell wildcard in which `*` crosses `/`.
#[derive(Clone, Debug)]
pub struct Wildcard {
    text: String,
    pattern: Option<glob::Pattern>,
}

impl Wildcard {
    pub fn new(text: &str) -> Self {
        let is_glob = text.contains(['*', '?', '[']) && text.len() <= MAX_WILDCARD;
        let pattern = is_glob.then(|| glob::Pattern::new(&single_stars(text)));
        Self { text: text.to_owned(), pattern: pattern.and_then(Result::ok) }
    }

    pub fn matches(&self, word: &str) -> bool {
        self.text == word || self.pattern.as_ref().is_some_and(|it| it.matches(word))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_literal(&self) -> bool {
        self.pattern.is_none()
    }

    /// What every match begins with.
    pub fn prefix(&self) -> &str {
        self.text.split(['*', '?', '[']).next().unwrap_or_default()
    }
}

/// What an expression's words are.
pub trait Term: Sized {
    fn read(word: &str) -> Result<Self, String>;
}

impl Term for Wildcard {
    fn read(word: &str) -> Result<Self, String> {
        match word.chars().find(|&it| !is_word_character(it) && !"*?[]!".contains(it)) {
            Some('\'') => Err("single quotes are not allowed; use double quotes".to_owned()),
            Some(other) => Err(format!("`{other}` cannot be part of a word")),
            None => check_length(word).map(|()| Self::new(word)),
        }
    }
}

pub fn check_length(wildcard: &str) -> Result<(), String> {
    match wildcard.len() {
        ..=MAX_WILDCARD => Ok(()),
        _ => Err(format!("a name or wildcard may have at most {MAX_WILDCARD} bytes")),
    }
}

/// A word without wildcards.
impl Term for String {
    fn read(word: &str) -> Result<Self, String> {
        is_word(word)
            .then(|| word.to_owned())
            .ok_or_else(|| format!("`{word}` is not a plain word"))
    }
}

impl Term for Status {
    fn read(word: &str) -> Result<Self, String> {
        let words = || Self::ALL.map(Self::word).join(", ");
        Self::from_word(word).ok_or_else(|| format!("`{word}` is not a result; use {}", words()))
    }
}

/// A word of a parameter expression, such as `np<=4`.
#[derive(Clone, Debug)]
pub struct Comparison {
    name: String,
    operator: &'static str,
    value: String,
}

impl Term for Comparison {
    fn read(word: &str) -> Result<Self, String> {
        let (name, rest) = word.split_at(word.find(['=', '!', '<', '>']).unwrap_or(word.len()));
        let operator =
            ["!=", "<=", ">=", "=", "<", ">"].into_iter().find(|it| rest.starts_with(it));
        let value = &rest[operator.map_or(0, str::len)..];
        let has_operands = match operator {
            None => rest.is_empty(),
            Some("=" | "!=") => !value.starts_with('='),
            Some(_) => !value.is_empty(),
        };
        if !is_identifier(name) || !has_operands || value.contains(['\'', '"']) {
            return Err(format!("`{word}` is not a comparison such as `np=4` or `dt<0.1`"));
        }
        Ok(Self {
            name: name.to_owned(),
            operator: operator.unwrap_or("="),
            value: value.to_owned(),
        })
    }
}

impl Comparison {
    fn holds(&self, parameters: &[Binding<'_>]) -> bool {
        let found = parameters.iter().find(|(name, _)| *name == self.name);
        if self.value.is_empty() {
            return found.is_some() == (self.operator == "=");
        }
        let Some((_, value)) = found else { return false };
        let numbers = value.number().zip(Number::parse(&self.value));
        let order = numbers.and_then(|(left, right)| left.partial_cmp(&right));
        match order.unwrap_or_else(|| value.as_str().cmp(&self.value)) {
            Ordering::Less => matches!(self.operator, "<" | "<=" | "!="),
            Ordering::Equal => matches!(self.operator, "=" | "<=" | ">="),
            Ordering::Greater => matches!(self.operator, ">" | ">=" | "!="),
        }
    }
}

/// A Boolean expression over terms.
#[derive(Clone, Debug)]
pub enum Expr<T> {
    Term(T),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// Whether `a/b` may stand for `a or b`.
#[derive(Clone, Copy, PartialEq)]
pub enum Slash {
    Allowed,
    Refused,
}

impl<T: Term> Expr<T> {
    pub fn parse(text: &str, slash: Slash) -> Result<Self, String> {
        let read = || {
            if text.trim().is_empty() {
                return Ok(Self::Any(Vec::new()));
            }
            if !text.contains('/') {
                return syntax(text)?.read_terms();
            }
            if slash == Slash::Refused {
                return Err("`/` is not allowed here; write `or`".to_owned());
            }
            let mut words = text.split(|it: char| it == '/' || it.is_whitespace());
            if text.contains(['(', ')']) || words.any(|word| matches!(word, "and" | "or")) {
                return Err("`/` cannot be mixed with parentheses, `and` or `or`".to_owned());
            }
            let parts = text.split('/').map(|part| syntax(part)?.read_terms());
            parts.collect::<Result<_, _>>().map(Self::Any)
        };
        read().map_err(|cause| format!("invalid expression `{text:.200}`: {cause}"))
    }

    /// What `-K`, `-P` and `-X` mean: `a/b` is not `a`, or not `b`.
    pub fn parse_negated(text: &str) -> Result<Self, String> {
        let not = |it| Self::Not(Box::new(it));
        Ok(match Self::parse(text, Slash::Allowed)? {
            Self::Any(parts) if text.contains('/') => {
                Self::Any(parts.into_iter().map(not).collect())
            }
            whole => not(whole),
        })
    }
}

impl<T> Expr<T> {
    /// The value in three-valued logic, where `None` is unknown.
    pub fn decide(&self, term: &impl Fn(&T) -> Option<bool>) -> Option<bool> {
        let fold = |parts: &[Self], decisive: bool| {
            let mut value = Some(!decisive);
            for part in parts {
                match part.decide(term) {
                    Some(it) if it == decisive => return Some(decisive),
                    Some(_) => {}
                    None => value = None,
                }
            }
            value
        };
        match self {
            Self::Term(it) => term(it),
            Self::Not(inner) => inner.decide(term).map(|it| !it),
            Self::All(parts) => fold(parts, false),
            Self::Any(parts) => fold(parts, true),
        }
    }

    /// The value when the terms that give `None` are struck out, unless that leaves nothing.
    pub fn holds_without(&self, term: &impl Fn(&T) -> Option<bool>) -> Option<bool> {
        let values =
            |parts: &[Self]| Vec::from_iter(parts.iter().filter_map(|it| it.holds_without(term)));
        match self {
            Self::Term(it) => term(it),
            Self::Not(inner) => inner.holds_without(term).map(|it| !it),
            Self::All(parts) => values(parts).into_iter().reduce(|a, b| a && b),
            Self::Any(parts) => values(parts).into_iter().reduce(|a, b| a || b),
        }
    }

    pub fn holds(&self, term: impl Fn(&T) -> bool) -> bool {
        self.decide(&|it| Some(term(it))) == Some(true)
    }

    /// Whether any term is such.
    pub fn mentions(&self, such: &impl Fn(&T) -> bool) -> bool {
        match self {
            Self::Term(it) => such(it),
            Self::Not(inner) => inner.mentions(such),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|it| it.mentions(such)),
        }
    }
}

impl Expr<Wildcard> {
    pub fn holds_for(&self, words: &[impl AsRef<str>]) -> bool {
        self.holds(|term| words.iter().any(|word| term.matches(word.as_ref())))
    }

    pub fn holds_on_platform(&self, platform: &str) -> bool {
        let platform = platform.to_lowercase();
        self.holds(|term| Wildcard::new(&term.text.to_lowercase()).matches(&platform))
    }
}

impl Expr<Comparison> {
    pub fn holds_with(&self, parameters: &[Binding<'_>]) -> bool {
        self.holds(|term| term.holds(parameters))
    }
}

impl Expr<&str> {
    fn read_terms<T: Term>(self) -> Result<Expr<T>, String> {
        let each =
            |parts: Vec<Self>| parts.into_iter().map(Self::read_terms).collect::<Result<_, _>>();
        Ok(match self {
            Self::Term(word) => Expr::Term(T::read(word)?),
            Self::Not(inner) => Expr::Not(Box::new(inner.read_terms()?)),
            Self::All(parts) => Expr::All(each(parts)?),
            Self::Any(parts) => Expr::Any(each(parts)?),
        })
    }
}

type Parsed<'a> = IResult<&'a str, Expr<&'a str>>;

fn syntax(text: &str) -> Result<Expr<&str>, String> {
    match all_consuming(terminated(|it| any(it, 0), multispace0)).parse(text) {
        Ok((_, tree)) => Ok(tree),
        Err(nom::Err::Failure(_)) => Err(format!("it nests more than {MAX_DEPTH} deep")),
        Err(nom::Err::Error(error)) if !error.input.trim().is_empty() => {
            Err(format!("it cannot be read from `{}` on", error.input.trim()))
        }
        Err(_) => Err("it ends too soon".to_owned()),
    }
}

fn word(input: &str) -> IResult<&str, &str> {
    preceded(multispace0, take_while1(|it: char| !it.is_whitespace() && !"()".contains(it)))
        .parse(input)
}

fn operator(name: &'static str) -> impl FnMut(&str) -> IResult<&str, &str> {
    move |input| verify(word, |it: &str| it == name).parse(input)
}

fn symbol(which: char) -> impl FnMut(&str) -> IResult<&str, char> {
    move |input| preceded(multispace0, char(which)).parse(input)
}

fn any(input: &str, depth: usize) -> Parsed<'_> {
    let all = separated_list1(operator("and"), |it| factor(it, depth)).map(Expr::All);
    separated_list1(operator("or"), all).map(Expr::Any).parse(input)
}

fn factor(input: &str, depth: usize) -> Parsed<'_> {
    if depth > MAX_DEPTH {
        return Err(nom::Err::Failure(nom::error::make_error(
            input,
            nom::error::ErrorKind::TooLarge,
        )));
    }
    let not = alt((operator("not").map(drop), symbol('!').map(drop)));
    alt((
        preceded(not, |it| factor(it, depth + 1)).map(|it| Expr::Not(Box::new(it))),
        delimited(symbol('('), |it| any(it, depth + 1), symbol(')')),
        verify(word, |it: &str| !matches!(it, "and" | "or" | "not") && !it.starts_with('!'))
            .map(Expr::Term),
    ))
    .parse(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_follow_pythons_precedence() {
        let holds = |text| Expr::parse(text, Slash::Allowed).unwrap().holds_for(&["a", "beta"]);
        for text in ["a", "x or a and beta", "not x and a", "!x", "x/a", "b*", "[!x]eta", "not(x)"]
        {
            assert!(holds(text), "{text}");
        }
        for text in ["", "A", "(x or a) and x", "not a or x", "!a/x", "b?", "nota"] {
            assert!(!holds(text), "{text}");
        }
        let deep = format!("{}a{}", "(".repeat(5000), ")".repeat(5000));
        for text in ["a b", "a and", "(a", "a/b or c", "'a'", "a/", "!", &deep] {
            assert!(Expr::<Wildcard>::parse(text, Slash::Allowed).is_err(), "{text}");
        }
        assert!(Expr::<Wildcard>::parse("a/b", Slash::Refused).is_err());
        assert!(Expr::parse_negated("a/x").unwrap().holds_for(&["a"]));
        assert!(!Expr::parse_negated("a or x").unwrap().holds_for(&["a"]));
    }

    #[test]
    fn comparisons_are_numeric_where_they_can_be() {
        let (np, dt, mode) = (Value::new("10"), Value::new("1e-3"), Value::new("cg"));
        let parameters = [("np", &np), ("dt", &dt), ("mode", &mode)];
        let holds = |text| Expr::parse(text, Slash::Allowed).unwrap().holds_with(&parameters);
        for text in ["np", "np=", "!x", "x!=", "np>9", "dt=0.001", "mode<d", "np!=1", "!x=1"] {
            assert!(holds(text), "{text}");
        }
        for text in ["x", "np!=", "x!=1", "x<1", "np<=9", "mode=CG"] {
            assert!(!holds(text), "{text}");
        }
        for text in ["np = 1", "np<", "=1", "np==1"] {
            assert!(Expr::<Comparison>::parse(text, Slash::Allowed).is_err(), "{text}");
        }
    }
}
