//! Finds the tests that a `depends on` pattern names, without trying every test for every pattern.
//!
//! The candidates are a range of the sorted IDs, by the pattern's literal prefix. Where that prunes
//! little, as for `*mesh*`, an inverted index of the IDs' words gives a shorter list. Every candidate
//! is then matched in full, so the index changes the time and never the result.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::rc::Rc;

use crate::expr::Wildcard;
use crate::files;
use crate::suite::Test;

/// After this many passes over all IDs, an index of their words pays for itself.
const PASSES_BEFORE_INDEX: usize = 8;

/// Where in an ID a pattern starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Start {
    AtDirectory,
    /// After any `/` further on.
    Below,
}

pub struct Finder<'t> {
    tests: &'t [Test],
    /// The tests that others may depend on, sorted by ID on first use.
    by_id: Option<Vec<usize>>,
    by_word: BTreeMap<&'t str, Vec<usize>>,
    tried: usize,
    found: HashMap<(&'t str, Start, String), Rc<[usize]>>,
}

fn is_separator(it: char) -> bool {
    !it.is_alphanumeric()
}

impl<'t> Finder<'t> {
    pub fn new(tests: &'t [Test]) -> Self {
        Self { tests, by_id: None, by_word: BTreeMap::new(), tried: 0, found: HashMap::new() }
    }

    /// The matches of the first reading that has any.
    pub fn find(&mut self, from: usize, pattern: &str) -> Vec<usize> {
        let is_literal = Wildcard::new(pattern).is_literal();
        for directory in [self.tests[from].family.file.parent(), ""] {
            for start in [Start::AtDirectory, Start::Below] {
                let key = (directory, start, pattern.to_owned());
                let known = self.found.get(&key).cloned();
                let matches = known.unwrap_or_else(|| self.read(directory, start, pattern).into());
                self.found.insert(key, matches.clone());
                // A wildcard that happens to cover the test itself does not make a cycle.
                let others: Vec<_> =
                    matches.iter().copied().filter(|&it| it != from || is_literal).collect();
                if !others.is_empty() {
                    return others;
                }
            }
        }
        Vec::new()
    }

    fn read(&mut self, directory: &str, start: Start, pattern: &str) -> Vec<usize> {
        let place = match start {
            Start::AtDirectory => relative(directory, pattern),
            Start::Below => Some((directory, pattern)),
        };
        let Some((base, pattern)) = place else { return Vec::new() };
        let (tests, wildcard) = (self.tests, Wildcard::new(pattern));
        let fits = |end: &str| match end.strip_prefix(pattern) {
            Some(rest) if wildcard.is_literal() => rest.is_empty() || rest.starts_with(" stage="),
            _ => wildcard.matches(end),
        };
        let mut matches = self.candidates(base, start, &wildcard);
        matches.retain(|&test| {
            tests[test].id.strip_prefix(base).is_some_and(|rest| match start {
                Start::AtDirectory => fits(rest),
                Start::Below => rest.match_indices('/').any(|(slash, _)| fits(&rest[slash + 1..])),
            })
        });
        matches.sort_unstable();
        matches.dedup();
        // Of the stages that share a directory, only the last counts.
        let last: HashMap<_, _> = matches.iter().map(|&it| (tests[it].directory(), it)).collect();
        matches.retain(|&it| last[tests[it].directory()] == it);
        matches
    }

    /// The tests whose IDs start as a match would or, if they are fewer, that have one of its words.
    fn candidates(&mut self, base: &str, start: Start, wildcard: &Wildcard) -> Vec<usize> {
        let tests = self.tests;
        let by_id = self.by_id.get_or_insert_with(|| {
            let mut all: Vec<_> = (0..tests.len()).filter(|&it| !tests[it].is_probe()).collect();
            all.sort_unstable_by_key(|&it| &tests[it].id);
            all
        });
        let prefix =
            [base, if start == Start::AtDirectory { wildcard.prefix() } else { "" }].concat();
        let from = &by_id[by_id.partition_point(|&it| *tests[it].id < *prefix)..];
        let range = &from[..from.partition_point(|&it| tests[it].id.starts_with(&prefix))];
        if self.tried > PASSES_BEFORE_INDEX * tests.len() && self.by_word.is_empty() {
            for &test in by_id.iter() {
                for word in tests[test].id.split(is_separator) {
                    self.by_word.entry(word).or_default().push(test);
                }
            }
        }
        let mut fewest = vec![range];
        let count = |lists: &[&[usize]]| lists.iter().map(|it| it.len()).sum::<usize>();
        for (word, is_whole) in words(wildcard.text()).filter(|_| !self.by_word.is_empty()) {
            let (most, mut sum) = (count(&fewest), 0);
            let entries = self.by_word.range::<str, _>((Bound::Included(word), Bound::Unbounded));
            let entries = entries
                .take_while(|it| if is_whole { *it.0 == word } else { it.0.starts_with(word) });
            let lists = entries.map(|it| &it.1[..]).take_while(|list| {
                sum += list.len();
                sum < most
            });
            let lists = lists.collect();
            if sum < most {
                fewest = lists;
            }
        }
        self.tried += count(&fewest);
        fewest.concat()
    }
}

/// The starts of words that every match has, and whether each is the whole word.
fn words(pattern: &str) -> impl Iterator<Item = (&str, bool)> {
    let plain = &pattern[..pattern.find('[').map_or(pattern.len(), |it| it + 1)];
    let mut follows_wildcard = false;
    plain.split_inclusive(is_separator).filter_map(move |piece| {
        let (word, is_open) =
            (piece.trim_end_matches(is_separator), piece.ends_with(['*', '?', '[']));
        let is_start = !std::mem::replace(&mut follows_wildcard, is_open);
        (is_start && !word.is_empty()).then_some((word, !is_open))
    })
}

/// The directory that the pattern's leading `.` and `..` lead to, and the rest of the pattern.
fn relative<'a>(mut directory: &'a str, mut pattern: &'a str) -> Option<(&'a str, &'a str)> {
    loop {
        if let Some(rest) = pattern.strip_prefix("./") {
            pattern = rest;
        } else if let Some(rest) = pattern.strip_prefix("../") {
            (directory, pattern) = (files::parent(directory.strip_suffix('/')?), rest);
        } else {
            return Some((directory, pattern.trim_end_matches('/')));
        }
    }
}

#[test]
fn the_index_of_words_changes_no_match() {
    use rand::RngExt;

    let mut random = testkit_model::Seed(3).stream(0);
    let mut soup = |pieces: &[&str]| -> String {
        (0..random.random_range(1..6))
            .map(|_| pieces[random.random_range(0..pieces.len())])
            .collect()
    };
    let tests: Vec<_> = (0..300)
        .map(|_| Test::named(&soup(&["a", "b", "é1", "/", ".", "=", " stage=1"])))
        .collect();
    let (mut indexed, mut matched) = (Finder { tried: usize::MAX / 2, ..Finder::new(&tests) }, 0);
    for _ in 0..1000 {
        let pattern = soup(&["a", "b", "é1", "/", ".", "=", "*", "?", "[ab]", "["]);
        let expected = Finder::new(&tests).find(0, &pattern);
        assert_eq!(indexed.find(0, &pattern), expected, "{pattern}");
        matched += usize::from(!expected.is_empty());
    }
    assert!(matched > 200);
}
