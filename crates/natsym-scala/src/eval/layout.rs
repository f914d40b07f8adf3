//! The order in which Scala's hashed maps and sets list their entries, given the keys' hash codes
//! in the order of insertion.

use crate::SparkVersion;

/// What the table of a new mutable map or set of Scala 2.13 has, unless it is made from entries.
pub const USUAL_SLOTS: usize = 16;

/// The slots with which Scala 2.13 starts one that is made from this many entries.
pub fn slots_for(entries: usize) -> usize {
    if entries == 0 { USUAL_SLOTS } else { ((entries + 1) * 4 / 3).next_power_of_two().max(8) }
}

pub fn immutable(hashes: &[u32], spark: SparkVersion) -> Vec<usize> {
    let positions = Vec::from_iter(hashes.iter().map(|&hash| trie_position(hash)));
    let mut order = Vec::from_iter(0..hashes.len());
    order.sort_by_key(|&at| positions[at]);
    if spark == SparkVersion::Four {
        leaves_first(&mut order, &positions, 0);
    }
    order
}

/// In Scala 2.13, a node lists the entries that it holds itself before those of its children.
fn leaves_first(order: &mut [usize], positions: &[u64], level: u32) {
    if order.len() < 2 || level == 7 {
        return;
    }
    let branch = |at: &usize| positions[*at] >> (5 * (6 - level));
    let mut branches =
        Vec::from_iter(order.chunk_by(|a, b| branch(a) == branch(b)).map(<[_]>::to_vec));
    branches.sort_by_key(|it| it.len() > 1);
    branches.iter_mut().for_each(|it| leaves_first(it, positions, level + 1));
    order.copy_from_slice(&branches.concat());
}

pub fn mutable(
    hashes: &[u32],
    is_set: bool,
    first_slots: usize,
    spark: SparkVersion,
) -> Vec<usize> {
    match spark {
        SparkVersion::Three if is_set => probed_order(hashes),
        SparkVersion::Three => chained_order(hashes),
        SparkVersion::Four => {
            let mut slots = first_slots;
            while hashes.len() >= slots * 3 / 4 {
                slots *= 2;
            }
            let mut order = Vec::from_iter(0..hashes.len());
            order.sort_by_key(|&at| {
                let spread = hashes[at] ^ (hashes[at] >> 16);
                (spread as usize % slots, spread.cast_signed())
            });
            order
        }
    }
}

/// A hash trie branches on five bits at a time, lowest first.
fn trie_position(hash: u32) -> u64 {
    let mut mixed = hash.wrapping_add(!(hash << 9));
    mixed ^= mixed >> 14;
    mixed = mixed.wrapping_add(mixed << 4);
    mixed ^= mixed >> 10;
    (0..7).fold(0, |position, level| position << 5 | u64::from(mixed >> (5 * level) & 31))
}

fn bucket(hash: u32, rotation: u32, size: usize) -> usize {
    let mixed = hash.wrapping_mul(0x9E37_75CD).swap_bytes().wrapping_mul(0x9E37_75CD);
    (mixed.rotate_right(rotation) >> (32 - size.ilog2())) as usize
}

/// Each entry goes to the front of its chain, and again whenever the table doubles.
fn chained_order(hashes: &[u32]) -> Vec<usize> {
    let listed = |chains: Vec<Vec<usize>>| chains.into_iter().flatten().rev();
    let mut chains = vec![Vec::new(); 16];
    for (at, &hash) in hashes.iter().enumerate() {
        let size = chains.len();
        chains[bucket(hash, 4, size)].push(at);
        if at + 1 > size * 3 / 4 {
            for old in listed(std::mem::replace(&mut chains, vec![Vec::new(); size * 2])) {
                chains[bucket(hashes[old], 4, size * 2)].push(old);
            }
        }
    }
    listed(chains).collect()
}

fn probed_order(hashes: &[u32]) -> Vec<usize> {
    let size = (hashes.len() * 1000 / 450 + 1).next_power_of_two().max(32);
    let mut slots = vec![None; size];
    for (at, &hash) in hashes.iter().enumerate() {
        let mut slot = bucket(hash, size.ilog2(), size);
        while slots[slot].is_some() {
            slot = (slot + 1) % size;
        }
        slots[slot] = Some(at);
    }
    slots.into_iter().flatten().collect()
}
