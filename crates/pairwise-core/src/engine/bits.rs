//! Sets as raw words, for the hot loops.

pub(super) type Word = u64;
pub(super) const WORD: usize = Word::BITS as usize;

/// Words compared together, which the compiler keeps in vector registers.
pub(super) const BLOCK: usize = 4;

/// Runs a hot loop with the instructions for counting bits, which x86-64 builds cannot assume.
/// Only what is inlined into `work` gains. The results are the same either way.
#[inline(always)]
pub(super) fn with_popcount<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "popcnt,avx2")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[expect(unsafe_code, reason = "it halves the time of the loops that count pairs")]
        // SAFETY: the processor has both features, as was just checked.
        return unsafe { run(work) };
    }
    work()
}

pub(super) fn insert(set: &mut [Word], member: usize) {
    set[member / WORD] |= 1 << (member % WORD);
}

pub(super) fn remove(set: &mut [Word], member: usize) {
    set[member / WORD] &= !(1 << (member % WORD));
}

pub(super) fn contains(set: &[Word], member: usize) -> bool {
    set[member / WORD] >> (member % WORD) & 1 == 1
}

/// The part of the word at `index` that holds members under `limit`.
pub(super) fn under(limit: usize, index: usize) -> Word {
    match limit.saturating_sub(index * WORD) {
        WORD.. => Word::MAX,
        bits => (1 << bits) - 1,
    }
}

/// The members in `word`, which stands at `index` in its set.
pub(super) fn in_word(mut word: Word, index: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = word.trailing_zeros() as usize;
        (word != 0).then(|| {
            word &= word - 1;
            index * WORD + bit
        })
    })
}

pub(super) fn members(set: &[Word]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(index, &word)| in_word(word, index))
}

pub(super) fn meet(left: &[Word], right: &[Word]) -> bool {
    left.iter().zip(right).any(|(left, right)| left & right != 0)
}

pub(super) fn both(left: &[Word], right: &[Word]) -> Vec<Word> {
    left.iter().zip(right).map(|(left, right)| left & right).collect()
}

pub(super) fn intersect(set: &mut [Word], other: &[Word]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word &= other);
}

pub(super) fn unite(set: &mut [Word], other: &[Word]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}

pub(super) fn subtract(set: &mut [Word], other: &[Word]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word &= !other);
}

pub(super) fn count(set: &[Word]) -> usize {
    shared(set, set) as usize
}

/// The size of two sets' intersection, of which most words are expected to be empty.
pub(super) fn shared(left: &[Word], right: &[Word]) -> u64 {
    let mut count = 0;
    for (left, right) in left.iter().zip(right) {
        if left & right != 0 {
            count += u64::from((left & right).count_ones());
        }
    }
    count
}

/// The least member of both sets, which must have one.
pub(super) fn first_shared(left: &[Word], right: &[Word]) -> usize {
    let shared = left.iter().zip(right).map(|(left, right)| left & right);
    let (index, word) = shared.enumerate().find(|&(_, word)| word != 0).expect("the sets meet");
    index * WORD + word.trailing_zeros() as usize
}

/// Equally long sets that can all be made longer.
#[derive(Clone)]
pub(super) struct Sets {
    words: Vec<Word>,
    count: usize,
    stride: usize,
}

impl Sets {
    pub fn new(count: usize, capacity: usize) -> Self {
        let stride = capacity.div_ceil(WORD).max(1);
        Self { words: vec![0; count * stride], count, stride }
    }

    /// The words in each set.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// `N` words of one set, from the word at `first`.
    pub fn block<const N: usize>(&self, index: usize, first: usize) -> &[Word; N] {
        self.words[index * self.stride + first..].first_chunk().expect("sets are whole blocks")
    }

    pub fn make_room_for(&mut self, member: usize) {
        if member >= self.stride * WORD {
            let mut wider = Self::new(self.count, member + 1 + member / 4);
            for index in 0..self.count {
                wider[index][..self.stride].copy_from_slice(&self[index]);
            }
            *self = wider;
        }
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    pub fn push_empty(&mut self) {
        self.count += 1;
        self.words.resize(self.count * self.stride, 0);
    }
}

impl std::ops::Index<usize> for Sets {
    type Output = [Word];

    fn index(&self, index: usize) -> &[Word] {
        &self.words[index * self.stride..][..self.stride]
    }
}

impl std::ops::IndexMut<usize> for Sets {
    fn index_mut(&mut self, index: usize) -> &mut [Word] {
        &mut self.words[index * self.stride..][..self.stride]
    }
}
