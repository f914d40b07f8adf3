//! A bug behind a magic word and a checked length, which `cargo test` misses.
//! `cargo propgen fuzz -p cargo-propgen --example packet` finds it.

/// The payload of a packet: `PKT1`, a length of two bytes, and that many bytes.
fn payload(packet: &[u8]) -> Option<&[u8]> {
    let (length, rest) = packet.strip_prefix(b"PKT1")?.split_first_chunk()?;
    let length = usize::from(u16::from_be_bytes(*length));
    // Forgets that the length has been split off.
    (length <= rest.len() + 2).then(|| &rest[..length])
}

#[propgen::test]
fn no_packet_panics(packet: Vec<u8>) {
    payload(&packet);
}

fn main() {
    println!("{:?}", payload(b"PKT1\0\x02hi"));
}
