//! Strings and lists of integers. They are made whole, which is faster than item by item and lets
//! them hold phrases, but their choices are those of any other list.

use std::any::type_name;

use super::list::Bounds;
use super::{Lengths, Source};
use crate::choice::{Domain, Integer, Kind, LAST_CHAR, char_at, char_place};
use crate::random::Random;

const CHARS: Domain = Domain { kind: Kind::Char, min: 0, max: LAST_CHAR, origin: 0 };

impl Source {
    /// Any string.
    pub(crate) fn text(&mut self) -> String {
        let mut phrase = None;
        let list = self.start_list("char", Lengths::ANY, true, |random, bounds| {
            phrase = plan_text(random, bounds, &|_| true);
            Some(phrase.as_ref()?.chars().count())
        });
        let text = match phrase {
            Some(phrase) if self.is_plain => phrase,
            None if self.is_plain => {
                let mut text = String::with_capacity(list.length + list.length / 4);
                for _ in 0..list.length {
                    text.push(self.random.char());
                }
                text
            }
            _ => {
                let planned = phrase.map(|text| text.chars().map(char_place).collect());
                let places = self.row(list.length, CHARS, planned, |it| char_place(it.char()));
                places.into_iter().map(char_at).collect()
            }
        };
        self.end_list(list);
        text
    }

    /// A list whose items are each a character. `add` draws one, and takes the [`hint`](Self::hint)
    /// if it can. Phrases keep only the characters that `admits` allows.
    pub(crate) fn fill_text<C>(
        &mut self,
        name: &str,
        lengths: Lengths,
        admits: &dyn Fn(char) -> bool,
        with_capacity: impl FnOnce(usize) -> C,
        mut add: impl FnMut(&mut Self, &mut C) -> bool,
    ) -> C {
        let mut phrase = None;
        let list = self.start_list(name, lengths, true, |random, bounds| {
            phrase = plan_text(random, bounds, admits);
            Some(phrase.as_ref()?.chars().count().max(bounds.min))
        });
        let mut hints = phrase.as_deref().unwrap_or("").chars();
        let collection = self.fill_list(list, lengths, with_capacity, |source, collection| {
            source.hint = hints.next();
            add(source, collection)
        });
        self.hint = None;
        collection
    }

    /// A list of any integers of a type.
    pub(crate) fn any_integers<T: Integer>(&mut self, lengths: Lengths) -> Vec<T> {
        let mut phrase = None;
        let room = self.room;
        // Plain numbers cost little, so a list of them takes more of the size than its share.
        if !self.random.is_frozen {
            self.room = room.max((4 * room).min(self.size));
            // Among many lists, a few with a style of their own are enough.
            self.random.is_unstyled = room < self.size && self.random.below(16) > 0;
        }
        let list = self.start_list(type_name::<T>(), lengths, true, |random, bounds| {
            phrase = (T::BITS == 8).then(|| plan_bytes(random, bounds))?;
            Some(phrase.as_ref()?.len())
        });
        let Domain { min, max, .. } = T::DOMAIN;
        let mut items = match phrase {
            Some(bytes) => bytes.into_iter().map(|byte| T::from_choice(byte.into())).collect(),
            None if self.script.is_none() => self.random.any_integers(list.length),
            None => Vec::new(),
        };
        if !self.is_plain {
            let planned =
                (!items.is_empty()).then(|| items.iter().map(|it| it.to_choice()).collect());
            let values =
                self.row(list.length, T::DOMAIN, planned, |it| it.any_integer(T::BITS, min, max));
            items = values.into_iter().map(T::from_choice).collect();
        }
        self.end_list(list);
        (self.room, self.random.is_unstyled) = (room, false);
        items
    }

    /// The choices of `length` items: the script's, the `planned` ones, or else by `sample`.
    fn row(
        &mut self,
        length: usize,
        domain: Domain,
        planned: Option<Vec<i128>>,
        sample: impl Fn(&mut Random) -> i128,
    ) -> Vec<i128> {
        if self.recorder.is_none()
            && let Some(values) = self.script.as_mut().and_then(|it| it.items(length, &domain))
        {
            return values;
        }
        let item = |at: usize| {
            let mark = self.start_item();
            let value = self.choose(domain, &mut |random| match &planned {
                Some(planned) => planned[at],
                None => sample(random),
            });
            self.end_item(mark, true);
            value
        };
        (0..length).map(item).collect()
    }
}

/// How many strings in 16 are phrases. Lists of bytes within a list are seldom inputs to a parser.
const PHRASES: usize = 6;
const NESTED_BYTE_PHRASES: usize = 1;

fn plan_text(random: &mut Random, bounds: Bounds, admits: &dyn Fn(char) -> bool) -> Option<String> {
    let mut text = String::new();
    if let Some(tokens) = random.phrase_tokens(bounds.room, PHRASES) {
        // A narrow alphabet may admit little of a phrase.
        for _ in 0..8 {
            random.phrase(&mut text, tokens);
            text.retain(admits);
            if text.len() >= bounds.min.max(1) {
                break;
            }
        }
    } else {
        let splice = random.splice(bounds.room, true)?;
        text.extend(String::from_utf8_lossy(&splice).chars().filter(|&it| admits(it)));
    }
    if text.len() > bounds.max {
        text.truncate(text.char_indices().nth(bounds.max).map_or(text.len(), |it| it.0));
    }
    Some(text)
}

#[inline]
fn plan_bytes(random: &mut Random, bounds: Bounds) -> Option<Vec<u8>> {
    let share = if bounds.is_nested { NESTED_BYTE_PHRASES } else { PHRASES };
    let (mut bytes, tokens) = match random.phrase_tokens(bounds.room, share) {
        Some(tokens) => (Vec::with_capacity(32), tokens),
        None => (random.splice(bounds.room, false)?, 1),
    };
    while bytes.len() < bounds.min.max(1) {
        random.byte_phrase(&mut bytes, tokens);
    }
    bytes.truncate(bounds.max);
    Some(bytes)
}
