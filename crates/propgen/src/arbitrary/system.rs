//! Times, paths and addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::{Arbitrary, flat};
use crate::{Draw, Generator, any, element, one_of, string, vec};

/// Instants are relative to this one, so that a case can be made again.
static START: LazyLock<Instant> = LazyLock::new(Instant::now);

flat! {
    Duration = |source| (any(), 0..1_000_000_000).map(|(seconds, nanos)| Self::new(seconds, nanos)).generate(source);
    SystemTime = |source| source.retry(|source| {
        let (seconds, nanos) = (any::<i64>(), 0..1_000_000_000).generate(source);
        let whole = Duration::from_secs(seconds.unsigned_abs());
        let time = if seconds < 0 { UNIX_EPOCH.checked_sub(whole) } else { UNIX_EPOCH.checked_add(whole) };
        time?.checked_add(Duration::from_nanos(nanos))
    });
    Instant = |source| source.retry(|source| START.checked_add(Duration::from_nanos(u64::arbitrary(source))));
    PathBuf = |source| path().generate(source);
    Box<Path> = |source| PathBuf::arbitrary(source).into();
    Ipv4Addr = |source| one_of((any::<u32>(), special_v4())).map(Self::from).generate(source);
    Ipv6Addr = |source| {
        let mapped = any::<Ipv4Addr>().map(|address| address.to_ipv6_mapped().to_bits());
        let special = (element([0xfe80u128, 0xff02, 0xfd00, 0x2001]), any::<u64>())
            .map(|(prefix, host)| prefix << 112 | u128::from(host));
        one_of((any::<u128>(), mapped, special)).map(Self::from).generate(source)
    };
    IpAddr = |source| Result::arbitrary(source).map_or_else(Self::V6, Self::V4);
    SocketAddrV4 = |source| Self::new(Arbitrary::arbitrary(source), u16::arbitrary(source));
    SocketAddrV6 = |source| {
        let (address, port, extra) = <(_, _, Option<_>)>::arbitrary(source);
        let (flow, scope) = extra.unwrap_or((0, 0));
        Self::new(address, port, flow, scope)
    };
    SocketAddr = |source| Result::arbitrary(source).map_or_else(Self::V6, Self::V4);
}

/// Loopback, private, link-local and multicast addresses.
fn special_v4() -> impl Draw<Output = u32> {
    let networks = element([0x7f00u32, 0x0a00, 0xac10, 0xc0a8, 0xa9fe, 0xe000]);
    (networks, any::<u16>()).map(|(network, host)| network << 16 | u32::from(host))
}

fn path() -> impl Generator<Value = PathBuf> {
    let word = || string('a'..='z', 1..8);
    let part = one_of((
        word(),
        element([".", "..", "", "~"]).cast(),
        (string('a'..='z', ..4), word()).map(|(stem, extension)| format!("{stem}.{extension}")),
        string(any(), ..12),
    ));
    (any::<bool>(), vec(part, ..12)).map(|(is_absolute, parts)| {
        let root = if is_absolute { MAIN_SEPARATOR_STR } else { "" };
        format!("{root}{}", parts.join(MAIN_SEPARATOR_STR)).into()
    })
}
