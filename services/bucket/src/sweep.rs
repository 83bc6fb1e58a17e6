//! Work on many of a space's keys.

use std::collections::{BTreeSet, HashMap};

use crate::{Key, Space};

/// All that one visit to every key is to do.
#[derive(Default)]
pub struct Sweeps(HashMap<Space, Work>);

#[derive(Default)]
struct Work {
    delete: bool,
    /// Seconds to keep a bucket, by whose it is.
    exact: HashMap<String, u32>,
    prefixes: HashMap<String, u32>,
    /// So that a key is looked up once for each length, however many prefixes there are.
    prefix_lengths: BTreeSet<usize>,
}

/// What becomes of one key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Keep { seconds: u32 },
    Delete,
}

impl Sweeps {
    pub fn delete(&mut self, space: Space) {
        self.0.entry(space).or_default().delete = true;
    }

    /// Keeps the buckets of `who` for at least this long, because their window has grown. A last `*` makes it a prefix.
    pub fn keep(&mut self, space: Space, who: &str, seconds: u32) {
        let work = self.0.entry(space).or_default();
        let prefix = who.strip_suffix('*');
        work.prefix_lengths.extend(prefix.map(str::len));
        let table = if prefix.is_some() { &mut work.prefixes } else { &mut work.exact };
        let longest = table.entry(prefix.unwrap_or(who).to_owned()).or_default();
        *longest = seconds.max(*longest);
    }

    pub(crate) fn deletes(&self, space: Space) -> bool {
        self.0.get(&space).is_some_and(|work| work.delete)
    }

    pub(crate) fn fate(&self, key: &Key) -> Option<Fate> {
        let work = self.0.get(&key.space()?)?;
        if work.delete {
            return Some(Fate::Delete);
        }
        let who = key.bucket_holder()?;
        let prefixes = work.prefix_lengths.iter().filter_map(|&length| work.prefixes.get(who.get(..length)?));
        prefixes.chain(work.exact.get(who)).max().map(|&seconds| Fate::Keep { seconds })
    }
}
