//! A worker's counts and its present case, in a file that it shares with the supervisor.
//!
//! The file is mapped into memory, because a system call for each case would take longer than most
//! cases do.

#![expect(unsafe_code, reason = "the standard library cannot map a file")]

use std::ffi::{c_int, c_long, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::choice::Kind;
use crate::execute::{Detail, Input, Plan};
use crate::source::Cell;

/// The longest case that a journal holds.
pub(super) const MOST_CELLS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) enum Field {
    /// The cases that have started.
    Cases,
    Passed,
    Edges,
    Corpus,
    /// The case is far longer than its generator would make it, so it may take long.
    IsStretched,
    /// The supervisor wants the worker to end.
    MustStop,
    /// The worker has ended of its own accord, not by a property's call of `exit`.
    HasStopped,
    Size,
    Limit,
    Seed,
    /// The number of a random case, or `u64::MAX` for cells.
    Index,
    Length,
}

const HEADER: usize = Field::Length as usize + 1;
const WORDS: usize = HEADER + 3 * MOST_CELLS;

unsafe extern "C" {
    fn mmap(
        at: *mut c_void,
        length: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: c_long,
    ) -> *mut c_void;
}

const READ_AND_WRITE: c_int = 3;
const SHARED: c_int = 1;

#[derive(Clone, Copy)]
pub(super) struct Journal(&'static [AtomicU64]);

impl Journal {
    /// The mapping lasts until the process ends.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.set_len(8 * WORDS as u64)?;
        // SAFETY: A new mapping touches no memory that is in use.
        let start = unsafe {
            mmap(std::ptr::null_mut(), 8 * WORDS, READ_AND_WRITE, SHARED, file.as_raw_fd(), 0)
        };
        if start.addr() == usize::MAX {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: The mapping is aligned to a page, has this length and is never removed. The file is
        // in this run's own directory, and both of its users touch it through atomics alone.
        Ok(Self(unsafe { std::slice::from_raw_parts(start.cast(), WORDS) }))
    }

    pub fn get(self, field: Field) -> u64 {
        self.0[field as usize].load(Relaxed)
    }

    pub fn set(self, field: Field, value: u64) {
        self.0[field as usize].store(value, Relaxed);
    }

    pub fn count(self, field: Field) {
        self.set(field, self.get(field) + 1);
    }

    /// Notes a random case or a mutant that is about to run.
    pub fn write(self, plan: &Plan) {
        let (seed, index, cells) = match &plan.input {
            Input::Random { seed, index, .. } => (*seed, *index, &[][..]),
            Input::Tree { cells, seed } => (seed.unwrap_or(0), u64::MAX, &cells[..]),
            Input::Flat(_) => unreachable!("workers run no saved failures"),
        };
        self.count(Field::Cases);
        self.set(Field::Size, plan.size as u64);
        self.set(Field::Limit, plan.limit as u64);
        self.set(Field::Seed, seed);
        self.set(Field::Index, index);
        self.set(Field::Length, cells.len() as u64);
        for (slots, cell) in self.0[HEADER..].as_chunks::<3>().0.iter().zip(cells) {
            let (tag, value) = match *cell {
                Cell::Open(count) => (b'(', count as i128),
                Cell::Blank => (b'?', 0),
                Cell::Value(kind, value) => (kind.letter() as u8, value),
                Cell::Item(kind, value) => (kind.letter().to_ascii_uppercase() as u8, value),
            };
            slots[0].store(tag.into(), Relaxed);
            slots[1].store(value as u64, Relaxed);
            slots[2].store((value >> 64) as u64, Relaxed);
        }
    }

    /// The case of a worker that has ended.
    pub fn read(self) -> Plan {
        let cell = |slots: &[AtomicU64; 3]| {
            let [tag, low, high] = slots.each_ref().map(|slot| slot.load(Relaxed));
            let (tag, value) = (char::from(tag as u8), i128::from(high) << 64 | i128::from(low));
            match Kind::from_letter(tag.to_ascii_lowercase()) {
                Some(kind) if tag.is_ascii_uppercase() => Cell::Item(kind, value),
                Some(kind) => Cell::Value(kind, value),
                None if tag == '(' => Cell::Open(value as u32 as usize),
                None => Cell::Blank,
            }
        };
        let (seed, length) = (self.get(Field::Seed), self.get(Field::Length) as usize);
        let cells = self.0[HEADER..].as_chunks().0.iter().take(length).map(cell).collect();
        let input = match self.get(Field::Index) {
            u64::MAX => Input::Tree { cells, seed: Some(seed) },
            index => Input::Random { seed, index, example: None },
        };
        Plan::new(
            input,
            self.get(Field::Size) as usize,
            self.get(Field::Limit) as usize,
            Detail::Nothing,
        )
    }
}

#[test]
fn a_second_mapping_reads_the_case_that_was_written() {
    let directory = tempfile::tempdir().unwrap();
    let open = || Journal::open(&directory.path().join("journal")).unwrap();
    let cells = vec![
        Cell::Open(2),
        Cell::Value(Kind::Int, i128::MIN + 5),
        Cell::Item(Kind::Char, 7),
        Cell::Blank,
    ];
    let plan = Plan::new(Input::Tree { cells, seed: Some(9) }, 3, usize::MAX, Detail::Nothing);
    open().write(&plan);
    assert_eq!(format!("{:?}", open().read()), format!("{plan:?}"));
}
