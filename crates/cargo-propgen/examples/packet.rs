//! A bug behind a magic number and a checked length, which `cargo test` misses.
//! `cargo propgen fuzz -p cargo-propgen --example packet` finds it.

const MAGIC: u32 = 1_347_114_033;

/// The payload of a packet: the magic number, a length of two bytes, and that many bytes.
fn payload(packet: &[u8]) -> Option<&[u8]> {
    let (magic, rest) = packet.split_first_chunk()?;
    if u32::from_be_bytes(*magic) != MAGIC {
        return None;
    }
    let (length, rest) = rest.split_first_chunk()?;
    let length = usize::from(u16::from_be_bytes(*length));
    // Forgets that the length has been split off.
    (length <= rest.len() + 2).then(|| &rest[..length])
}

#[propgen::test]
fn no_packet_panics(packet: Vec<u8>) {
    payload(&packet);
}

fn main() {
    println!("{:?}", payload(&[&MAGIC.to_be_bytes()[..], &[0, 1, 7]].concat()));
}
