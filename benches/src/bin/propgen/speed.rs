//! Elements a second, and the cases that t-wise coverage saves.

use std::collections::{BTreeMap, HashSet};
use std::hint::black_box;
use std::time::Instant;

use propgen::{Generator, Runner, any, array};
use proptest::strategy::{Strategy, ValueTree};
use testkit_benches::{Cell, Table};

/// Millions of elements a second, at best of three spells.
fn rate<T>(count: fn(&T) -> usize, mut next: impl FnMut() -> T) -> f64 {
    let spell = |_| {
        let (start, mut total) = (Instant::now(), 0);
        while start.elapsed().as_millis() < 50 {
            total += (0..64).map(|_| count(&black_box(next()))).sum::<usize>();
        }
        total as f64 / start.elapsed().as_secs_f64() / 1e6
    };
    (0..3).map(spell).fold(0.0, f64::max)
}

fn row<T>(name: &str, has_peers: bool, count: fn(&T) -> usize) -> [Cell; 6]
where
    T: propgen::Arbitrary + proptest::arbitrary::Arbitrary + quickcheck::Arbitrary,
{
    let mut samples = any::<T>().samples(1);
    let ours = rate(count, || samples.next().expect("samples never end"));
    let mut random = quickcheck::Gen::new(100);
    let quick =
        has_peers.then(|| rate(count, || <T as quickcheck::Arbitrary>::arbitrary(&mut random)));
    let (values, mut runner) = (proptest::prelude::any::<T>(), Default::default());
    let theirs = has_peers
        .then(|| rate(count, || values.new_tree(&mut runner).expect("no filter").current()));
    let ratio = |peer: Option<f64>| peer.map(|peer| ours / peer).into();
    [name.into(), ours.into(), quick.into(), theirs.into(), ratio(quick), ratio(theirs)]
}

pub fn speed(name: &str, has_peers: bool) -> Table {
    let mut table = Table::new(
        name,
        ["Type", "propgen", "quickcheck", "proptest", "× quickcheck", "× proptest"],
    );
    table.row(row::<Vec<i32>>("`Vec<i32>`", has_peers, Vec::len));
    table.row(row::<Vec<f64>>("`Vec<f64>`", has_peers, Vec::len));
    table.row(row::<String>("`String`", has_peers, |it| it.chars().count()));
    table.row(row::<Vec<Vec<u8>>>("`Vec<Vec<u8>>`", has_peers, |it| it.iter().map(Vec::len).sum()));
    table.row(row::<Vec<(u64, Option<bool>)>>("`Vec<(u64, Option<bool>)>`", has_peers, Vec::len));
    table.row(row::<HashSet<u32>>("`HashSet<u32>`", has_peers, HashSet::len));
    table.row(row::<BTreeMap<u32, i64>>("`BTreeMap<u32, i64>`", has_peers, BTreeMap::len));
    table
}

/// Each seed hides a fault in one combination of values of 8 factors with 4 levels.
pub fn coverage() -> Table {
    let mut table = Table::new(
        "coverage",
        ["Fault", "Covering, mean", "Covering, worst", "Random, mean", "Random, worst"],
    );
    for strength in [2, 3] {
        let figures = |runner: Runner| {
            let cases = Vec::from_iter((0..100usize).map(|seed| {
                let report =
                    runner.clone().seed(seed as u64).regressions(false).no_shrink().run(|source| {
                        let levels = source.draw(array::<_, 8>(propgen::element(0..4)));
                        (0..strength)
                            .any(|at| levels[(seed + at * 3) % 8] != (seed >> (2 * at)) % 4)
                    });
                report.cases + 1
            }));
            [Cell::from(cases.iter().sum::<usize>() as f64 / 100.0), cases.into_iter().max().into()]
        };
        let name = [Cell::from(format!("{strength}-way"))];
        table.row(
            [&name[..], &figures(Runner::new().cover(strength)), &figures(Runner::new())].concat(),
        );
    }
    table
}
