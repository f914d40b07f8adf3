//! The properties whose failures version 0.1.0 saved in `propgen-regressions`, beside this file.
//! The files hold choices, so neither a property nor its generators may change.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use propgen::prelude::*;
use propgen::{Report, state};

#[derive(Arbitrary, Debug)]
enum Tree {
    Node(Box<Tree>, Box<Tree>),
    Leaf(u8),
}

#[derive(Arbitrary, Debug)]
enum Step {
    Push(u8),
    Pop,
}

impl state::Command for Step {
    type Model = usize;
    type System = ();

    fn precondition(&self, length: &usize) -> bool {
        matches!(self, Self::Push(_)) || *length > 0
    }

    fn run(&self, length: &usize, (): &mut ()) {
        assert!(*length < 2 || !matches!(self, Self::Push(9..)));
    }

    fn apply(&self, length: &mut usize) {
        *length = if matches!(self, Self::Pop) { *length - 1 } else { *length + 1 };
    }
}

type Property = fn(&mut Source) -> bool;

const PROPERTIES: [(&str, Property); 14] = [
    ("numbers", |s| !matches!(s.any::<(i64, u128, f64, f32)>(), (..-77, 900.., 1.5.., ..-2.0))),
    ("text", |s| {
        let text = s.any::<String>();
        text.is_ascii() || !text.contains('#')
    }),
    ("long-text", |s| s.any::<String>().chars().count() < 300),
    ("nested", |s| {
        s.any::<Vec<Vec<u8>>>().iter().filter(|it| it.iter().any(|&b| b > 6)).count() < 2
    }),
    ("maps", |s| s.any::<BTreeMap<u8, Option<bool>>>().values().flatten().count() < 2),
    ("hashed", |s| s.any::<HashSet<u16>>().len() < 4),
    ("system", |s| {
        let (time, path, address, queue) = s.any::<(Duration, PathBuf, SocketAddr, VecDeque<i8>)>();
        time.as_secs() < 3 || !path.has_root() || address.is_ipv4() || queue.len() < 3
    }),
    ("choices", |s| {
        let verb = s.draw(element(["get", "put"]));
        let number = s.draw(one_of((just(0), 10..20, weighted(((1, just(30)), (3, 40..50))))));
        let (letters, order) = s.draw((option(string('a'..='z', 2..9)), shuffle(0..3)));
        verb == "get" || number < 45 || letters.is_none() || order[0] == 0
    }),
    ("derived", |s| {
        !matches!(s.any(), Tree::Node(left, right)
        if matches!((&*left, &*right), (Tree::Node(..), Tree::Leaf(5..))))
    }),
    ("regex", |s| !s.draw(regex(r"[a-z]{2,}@(x|[0-9]+)\.\w")).contains('7')),
    ("sized", |s| s.draw(with_size(just)) < 11),
    ("unshrunk", |s| {
        let values = (any::<Vec<Vec<u8>>>(), any::<String>(), regex("[0-9]{5}x+"), any::<f64>());
        let (rows, text, ..) = s.draw(values.no_shrink());
        !(2..5).contains(&rows.len()) || !(3..12).contains(&text.len()) || rows.concat().len() > 12
    }),
    ("custom", |s| s.draw(range(100..1000).shrink_with(|&it| [it / 2, it - 1])) < 20),
    ("commands", |s| {
        state::run(s, &mut 0, &mut (), |_| any::<Step>());
        true
    }),
];

/// Runs each property under its name.
pub fn reports(runner: &Runner) -> Vec<(&'static str, Report)> {
    Vec::from_iter(
        PROPERTIES.map(|(name, property)| (name, runner.clone().name(name).run(property))),
    )
}
