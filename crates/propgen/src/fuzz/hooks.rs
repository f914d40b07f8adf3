//! What instrumented code calls: LLVM's SanitizerCoverage callbacks, and `memcmp`.
//!
//! propgen itself is never instrumented, so none of this calls itself. A hook may run within an
//! allocator or while any lock is held, so it neither allocates nor waits.

#![expect(unsafe_code, reason = "LLVM passes raw pointers, to functions with fixed names")]

use std::ffi::c_int;
use std::slice;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::choice::mix;

/// The log is reserved in advance, so a hook never allocates.
const MOST_COMPARISONS: usize = 8192;
const LONGEST_WORD: usize = 128;
const SEEN_SLOTS: usize = 4096;

/// Two operands that differed. The case had the first, and the code may want the second.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Comparison {
    Numbers { bytes: u8, had: u64, wanted: u64 },
    Words(Box<[Vec<u8>; 2]>),
}

/// Where the hooks write, within the capacity that it has.
struct Log {
    /// A width in bytes and two numbers; or 0, and the start and length of two words in `text`.
    entries: Vec<(u8, u64, u64)>,
    text: Vec<u8>,
    seen: [u64; SEEN_SLOTS],
}

static REGIONS: Mutex<Vec<&'static [AtomicU8]>> = Mutex::new(Vec::new());
static IS_LOGGING: AtomicBool = AtomicBool::new(false);
static LOG: Mutex<Log> =
    Mutex::new(Log { entries: Vec::new(), text: Vec::new(), seen: [0; SEEN_SLOTS] });

/// A counter for each edge of the instrumented code.
pub(super) struct Counters(Vec<&'static [AtomicU8]>);

impl Counters {
    pub fn all() -> Self {
        Self(REGIONS.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|region| region.len()).sum()
    }

    /// Passes on each edge that has run since the last call, with its count.
    #[inline]
    pub fn drain(&self, mut each: impl FnMut(usize, u8)) {
        let mut first = 0;
        for region in &self.0 {
            // SAFETY: Any eight counters are a valid word. Instrumented code on other threads may
            // race with this, which at worst miscounts an edge.
            let (head, words, tail) = unsafe { region.align_to::<AtomicU64>() };
            let tail_start = region.len() - tail.len();
            for (at, counter) in head.iter().enumerate().chain((tail_start..).zip(tail)) {
                if let count @ 1.. = counter.load(Relaxed) {
                    counter.store(0, Relaxed);
                    each(first + at, count);
                }
            }
            for (block, words) in words.chunks(4).enumerate() {
                if let [a, b, c, d] = words
                    && a.load(Relaxed) | b.load(Relaxed) | c.load(Relaxed) | d.load(Relaxed) == 0
                {
                    continue;
                }
                for (at, word) in words.iter().enumerate() {
                    let mut counts = word.load(Relaxed).to_le();
                    word.store(0, Relaxed);
                    while counts != 0 {
                        let byte = counts.trailing_zeros() as usize / 8;
                        each(
                            first + head.len() + 32 * block + 8 * at + byte,
                            (counts >> (8 * byte)) as u8,
                        );
                        counts &= !(0xff << (8 * byte));
                    }
                }
            }
            first += region.len();
        }
    }
}

/// The distinct comparisons that `run` makes, in order.
pub(super) fn comparisons(run: impl FnOnce()) -> Vec<Comparison> {
    let lock = || LOG.lock().unwrap_or_else(PoisonError::into_inner);
    let mut log = lock();
    log.entries.clear();
    log.entries.reserve(MOST_COMPARISONS);
    log.text.clear();
    log.text.reserve(256 * LONGEST_WORD);
    log.seen.fill(0);
    drop(log);
    IS_LOGGING.store(true, Relaxed);
    run();
    IS_LOGGING.store(false, Relaxed);
    let log = lock();
    let comparison = |&(bytes, had, wanted): &(u8, u64, u64)| match bytes {
        0 => {
            let (a, b) = log.text[had as usize..][..2 * wanted as usize].split_at(wanted as usize);
            Comparison::Words(Box::new([a.to_vec(), b.to_vec()]))
        }
        _ => Comparison::Numbers { bytes, had, wanted },
    };
    log.entries.iter().map(comparison).collect()
}

impl Log {
    fn has_room_for(&mut self, hash: u64) -> bool {
        self.entries.len() < self.entries.capacity()
            && std::mem::replace(&mut self.seen[hash as usize % SEEN_SLOTS], hash) != hash
    }
}

#[cold]
fn log_numbers(bytes: u8, had: u64, wanted: u64) {
    if had != wanted
        && let Ok(mut log) = LOG.try_lock()
        && log.has_room_for(mix(had, wanted))
    {
        log.entries.push((bytes, had, wanted));
    }
}

#[cold]
fn log_words(a: &[u8], b: &[u8]) {
    let length = a.len().min(LONGEST_WORD);
    let both = || a[..length].iter().chain(&b[..length]);
    if let Ok(mut log) = LOG.try_lock()
        && log.text.len() + 2 * length <= log.text.capacity()
        && log.has_room_for(both().fold(1, |hash, &byte| mix(hash, byte.into())))
    {
        let start = log.text.len();
        log.entries.push((0, start as u64, length as u64));
        log.text.extend(both());
    }
}

/// # Safety
///
/// The range holds counters that last as long as the program.
#[cfg_attr(propgen_fuzz, unsafe(no_mangle))]
unsafe extern "C" fn __sanitizer_cov_8bit_counters_init(start: *mut u8, end: *mut u8) {
    // SAFETY: The caller says so.
    let region =
        unsafe { slice::from_raw_parts(start.cast::<AtomicU8>(), end.addr() - start.addr()) };
    let mut regions = REGIONS.lock().unwrap_or_else(PoisonError::into_inner);
    // Each crate of a program announces the counters of all.
    if regions.iter().all(|known| known.as_ptr() != region.as_ptr()) {
        regions.push(region);
    }
}

macro_rules! compare {
    ($($type:ty: $variables:ident $constant:ident;)*) => {$(
        #[cfg_attr(propgen_fuzz, unsafe(no_mangle))]
        extern "C" fn $variables(a: $type, b: $type) {
            if IS_LOGGING.load(Relaxed) {
                log_numbers(size_of::<$type>() as u8, a.into(), b.into());
                log_numbers(size_of::<$type>() as u8, b.into(), a.into());
            }
        }

        #[cfg_attr(propgen_fuzz, unsafe(no_mangle))]
        extern "C" fn $constant(constant: $type, value: $type) {
            if IS_LOGGING.load(Relaxed) {
                log_numbers(size_of::<$type>() as u8, value.into(), constant.into());
            }
        }
    )*};
}

compare! {
    u8: __sanitizer_cov_trace_cmp1 __sanitizer_cov_trace_const_cmp1;
    u16: __sanitizer_cov_trace_cmp2 __sanitizer_cov_trace_const_cmp2;
    u32: __sanitizer_cov_trace_cmp4 __sanitizer_cov_trace_const_cmp4;
    u64: __sanitizer_cov_trace_cmp8 __sanitizer_cov_trace_const_cmp8;
}

/// # Safety
///
/// `cases` points at their number, their width in bits, and then the cases themselves.
#[cfg_attr(propgen_fuzz, unsafe(no_mangle))]
unsafe extern "C" fn __sanitizer_cov_trace_switch(value: u64, cases: *const u64) {
    if IS_LOGGING.load(Relaxed) {
        // SAFETY: The caller says so.
        let (bits, cases) =
            unsafe { (*cases.add(1), slice::from_raw_parts(cases.add(2), *cases as usize)) };
        cases.iter().take(64).for_each(|&case| log_numbers(bits.div_ceil(8) as u8, value, case));
    }
}

/// Takes the place of the C library's, which is how Rust compares strings and slices.
///
/// # Safety
///
/// Both point at `length` bytes.
#[cfg_attr(propgen_fuzz, unsafe(no_mangle))]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, length: usize) -> c_int {
    if length == 0 {
        return 0;
    }
    // SAFETY: The caller says so.
    let (a, b) = unsafe { (slice::from_raw_parts(a, length), slice::from_raw_parts(b, length)) };
    // Comparing slices or arrays here would call this very function.
    let words = a.as_chunks().0.iter().zip(b.as_chunks().0);
    let start =
        8 * words.take_while(|(a, b)| u64::from_ne_bytes(**a) == u64::from_ne_bytes(**b)).count();
    let Some(at) = (start..length).find(|&at| a[at] != b[at]) else { return 0 };
    if IS_LOGGING.load(Relaxed) {
        log_words(a, b);
    }
    c_int::from(a[at]) - c_int::from(b[at])
}

/// # Safety
///
/// As for [`memcmp`].
#[cfg_attr(propgen_fuzz, unsafe(no_mangle))]
unsafe extern "C" fn bcmp(a: *const u8, b: *const u8, length: usize) -> c_int {
    // SAFETY: The caller says so.
    unsafe { memcmp(a, b, length) }
}

#[test]
fn memcmp_orders_as_slices_do_and_logs_what_differs() {
    let compare = |a: &[u8], b: &[u8]| {
        // SAFETY: The callers below pass slices of one length.
        unsafe { memcmp(a.as_ptr(), b.as_ptr(), a.len()) }.cmp(&0)
    };
    let pairs = crate::vec((0..2u8, crate::element([0, 0, 0, 0, 0, 0, 0, 255])), ..40);
    crate::Runner::new().seed(0).cases(500).regressions(false).for_all(pairs, |pairs| {
        let (a, b): (Vec<u8>, Vec<u8>) = pairs.iter().map(|&(a, change)| (a, a ^ change)).unzip();
        compare(&a, &b) == a.cmp(&b)
    });
    let logged =
        comparisons(|| _ = [compare(b"ab", b"ab"), compare(b"ab", b"cd"), compare(b"ab", b"cd")]);
    assert_eq!(logged, [Comparison::Words(Box::new([b"ab".to_vec(), b"cd".to_vec()]))]);
}
