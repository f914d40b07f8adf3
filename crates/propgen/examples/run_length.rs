//! Finds the bug in a run-length encoder, and shrinks it.

use propgen::Runner;

/// Forgets that a count must fit in four bits.
fn encode(bytes: &[u8]) -> Vec<(u8, u8)> {
    bytes.chunk_by(|a, b| a == b).map(|run| (run.len() as u8 & 15, run[0])).collect()
}

fn decode(runs: &[(u8, u8)]) -> Vec<u8> {
    runs.iter().flat_map(|&(count, byte)| vec![byte; count.into()]).collect()
}

fn main() {
    let report = Runner::new().seed(1).regressions(false).run(|source| {
        let bytes: Vec<u8> = source.any();
        assert_eq!(decode(&encode(&bytes)), bytes);
    });
    println!("{report}");
}
