//! The cases that are worth mutating, and whose turn it is.
//!
//! A feature is an edge that ran, or a rough count of how often it did. Each belongs to the smallest
//! case that has it, and a case stays for as long as it owns one. The next turn goes to the case that
//! has had the least time, so a new one gets much attention at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;
use std::time::Duration;

use super::hooks::Comparison;
use crate::mutate::Part;
use crate::random::Random;
use crate::source::{Cell, write_cells};

/// The first line of a corpus file. Each other line is the cells of one case.
pub(super) const HEADER: &str = "propgen-corpus 1";

/// An edge's features: that it ran, and then its counts from 2, 3, 4, 8, 16, 32 and 128.
const FEATURES: usize = 8;

/// The size of a case that has not been recorded: it can only win a feature that no case has.
pub(super) const UNKNOWN_SIZE: u32 = u32::MAX - 1;

/// A case that owns no edge, only counts, pays this many times over for its time.
const COUNTS_ONLY: u32 = 8;

/// An edit of a larger case is less likely to hit what matters, so that pays more too.
const SMALL_SIZE: u32 = 16;

#[derive(Default)]
pub(super) struct Entry {
    /// `None` once it owns nothing.
    pub case: Option<Rc<Part>>,
    /// What it compares, once it has had a turn.
    pub comparisons: Option<Rc<[Comparison]>>,
    edges: usize,
    features: usize,
    size: u32,
    spent: Duration,
}

pub(super) struct Corpus {
    pub entries: Vec<Entry>,
    /// For each feature, the size of its owner, and which that is.
    sizes: Vec<u32>,
    owners: Vec<u32>,
    queue: BinaryHeap<(Reverse<Duration>, usize)>,
    best_score: f64,
    pub edges: usize,
    pub live: usize,
}

#[inline]
pub(super) fn add_features(features: &mut Vec<u32>, edge: usize, count: u8) {
    let first = (edge * FEATURES) as u32;
    features.push(first);
    match count {
        ..2 => {}
        2..4 => features.push(first + u32::from(count) - 1),
        _ => features.push(first + [3, 4, 5, 6, 6, 7][count.ilog2() as usize - 2]),
    }
}

pub(super) fn line(cells: &[Cell]) -> String {
    let mut line = String::new();
    write_cells(&mut line, cells);
    line + "\n"
}

impl Corpus {
    pub fn new(edges: usize) -> Self {
        // The last feature is the best score.
        let count = edges * FEATURES + 1;
        Self {
            entries: Vec::new(),
            sizes: vec![u32::MAX; count],
            owners: vec![0; count],
            queue: BinaryHeap::new(),
            best_score: f64::NEG_INFINITY,
            edges: 0,
            live: 0,
        }
    }

    /// Gives a case the feature of the best score, if it has beaten that.
    pub fn score(&mut self, score: f64, features: &mut Vec<u32>) {
        if score > self.best_score {
            let feature = self.sizes.len() - 1;
            self.release(feature);
            (self.best_score, self.sizes[feature]) = (score, u32::MAX);
            features.push(feature as u32);
        }
    }

    #[inline]
    pub fn would_win(&self, features: &[u32], size: u32) -> bool {
        features.iter().any(|&feature| size < self.sizes[feature as usize])
    }

    /// Keeps a case if it wins a feature. Returns whether any was new.
    pub fn add(&mut self, case: Part, features: &[u32], size: u32) -> bool {
        let (mut entry, mut is_new) =
            (Entry { case: Some(Rc::new(case)), size, ..Entry::default() }, false);
        for feature in features.iter().map(|&feature| feature as usize) {
            if size >= self.sizes[feature] {
                continue;
            }
            let is_edge = feature.is_multiple_of(FEATURES);
            match self.release(feature) {
                Some(spent) => entry.spent = entry.spent.max(spent),
                None => {
                    is_new = true;
                    self.edges += usize::from(is_edge && feature + 1 < self.sizes.len());
                }
            }
            (self.sizes[feature], self.owners[feature]) = (size, self.entries.len() as u32);
            entry.features += 1;
            entry.edges += usize::from(is_edge);
        }
        if entry.features > 0 {
            // A case that is only smaller goes on from where those that it replaces were.
            entry.spent =
                if is_new { Duration::from_micros(size.into()) } else { entry.spent.mul_f32(0.75) };
            self.queue.push((Reverse(entry.spent), self.entries.len()));
            self.entries.push(entry);
            self.live += 1;
        }
        is_new
    }

    /// Takes a feature from its owner, if it has one, and returns the time which that has had.
    fn release(&mut self, feature: usize) -> Option<Duration> {
        let owner = self
            .entries
            .get_mut(self.owners[feature] as usize)
            .filter(|_| self.sizes[feature] < u32::MAX)?;
        owner.features -= 1;
        owner.edges -= usize::from(feature.is_multiple_of(FEATURES));
        if owner.features == 0 {
            (owner.case, owner.comparisons) = (None, None);
            self.live -= 1;
        }
        Some(owner.spent)
    }

    /// The case whose turn it is. It has no other until it is [charged](Self::charge).
    pub fn next(&mut self) -> Option<(usize, Rc<Part>)> {
        std::iter::from_fn(|| self.queue.pop())
            .find_map(|(_, at)| Some((at, self.entries[at].case.clone()?)))
    }

    pub fn charge(&mut self, at: usize, time: Duration) {
        let entry = &mut self.entries[at];
        entry.spent += time
            * (if entry.edges > 0 { 1 } else { COUNTS_ONLY })
            * (1 + entry.size / SMALL_SIZE).isqrt();
        self.queue.push((Reverse(entry.spent), at));
    }

    pub fn any(&self, random: &mut Random) -> Option<Rc<Part>> {
        let waiting = self.queue.as_slice();
        (0..4).find_map(|_| self.entries[waiting.get(random.below(waiting.len()))?.1].case.clone())
    }

    /// A file with only the cases that own a feature.
    pub fn text(&self) -> String {
        let lines =
            self.entries.iter().filter_map(|entry| Some(line(&entry.case.as_ref()?.cells())));
        format!("{HEADER}\n{}", String::from_iter(lines))
    }
}

#[test]
fn a_case_stays_only_while_it_is_the_smallest_with_some_feature() {
    let mut corpus = Corpus::new(2);
    let mut add = |features: &[u32], size| (corpus.add(Part::Blank, features, size), corpus.live);
    assert_eq!(
        [add(&[0, 8], 9), add(&[0, 8], 9), add(&[0], 5)],
        [(true, 1), (false, 1), (false, 2)]
    );
    assert_eq!([add(&[8], 5), add(&[0, 1, 8], 1)], [(false, 2), (true, 1)]);
    assert_eq!(
        (corpus.edges, corpus.next().map(|it| it.0), corpus.next().map(|it| it.0)),
        (2, Some(3), None)
    );
}
