//! Work on many of a space's keys.

use std::collections::HashMap;

use snug_base::ByPattern;

use crate::{Key, Space};

/// All that one visit to every key is to do.
#[derive(Default)]
pub struct Sweeps(HashMap<Space, Work>);

#[derive(Default)]
struct Work {
    delete: bool,
    /// Seconds to keep a bucket, by whose it is.
    keep: ByPattern<u32>,
}

/// What becomes of one key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SweepAction {
    Keep { seconds: u32 },
    Delete,
}

impl Sweeps {
    pub fn delete(&mut self, space: Space) {
        self.0.entry(space).or_default().delete = true;
    }

    /// Keeps the buckets of `who` for at least this long, because their window has grown. A last `*` makes it a prefix.
    pub fn keep(&mut self, space: Space, who: &str, seconds: u32) {
        let keep = &mut self.0.entry(space).or_default().keep;
        let so_far = keep.get(who).copied().unwrap_or_default();
        keep.insert(who, seconds.max(so_far));
    }

    pub(crate) fn deletes(&self, space: Space) -> bool {
        self.0.get(&space).is_some_and(|work| work.delete)
    }

    pub(crate) fn action(&self, key: &Key) -> Option<SweepAction> {
        let work = self.0.get(&key.space()?)?;
        if work.delete {
            return Some(SweepAction::Delete);
        }
        work.keep.matching(key.bucket_subject()?).max().map(|&seconds| SweepAction::Keep { seconds })
    }
}
