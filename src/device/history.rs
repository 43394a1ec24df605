//! What a device remembers of the formulas that it has met, so that fusion can learn from a loop's earlier rounds.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::num::NonZeroUsize;

use lru::LruCache;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Record {
    /// The dispatches that one kernel for it would have saved so far.
    pub spare_dispatches: usize,
    /// Whether an array of it was computed inside another kernel, and then had to be stored after all.
    pub is_needed_again: bool,
}

/// It goes by digests. Two that collide can only cost time.
pub(crate) struct History(LruCache<u64, Record>);

impl Default for History {
    fn default() -> Self {
        Self(LruCache::new(const { NonZeroUsize::new(4096).unwrap() }))
    }
}

impl History {
    pub fn of(&mut self, formula: &impl Hash) -> &mut Record {
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(formula);
        self.0.get_or_insert_mut(digest, Record::default)
    }
}
