//! A bounded cache of rows that are read when first asked for. Reads that are waiting anyway share one query.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use snug_api::{Error, Result};
use snug_queue::batch::{Batcher, Capacity, Recovery, Worker};

use crate::in_time;

/// Anyone can make up a key, so those with no row are kept apart, where they crowd out none that has one.
const MAX_ABSENT: usize = 200_000;
/// What an entry takes besides its row.
const ENTRY_BYTES: usize = 80;
/// One read at a time, so that an older one can never overwrite a newer.
const READS: Capacity = Capacity { batches_at_once: 1, batch_weight: 1000, total_weight: 32_768 };

pub trait RowSource: Send + Sync + 'static {
    type Key: Copy + Eq + Hash + Send + Sync;
    type Row: Send + Sync;
    const MAX_BYTES: u64;

    /// About how much memory a row takes.
    fn bytes(row: &Self::Row) -> usize;
    /// Those that there are.
    fn read(&self, keys: &HashSet<Self::Key>) -> impl Future<Output = Result<Vec<(Self::Key, Self::Row)>>> + Send;
}

pub struct RowCache<S: RowSource> {
    entries: Arc<Entries<S>>,
    reads: Arc<Batcher<Reader<S>>>,
}

struct Entries<S: RowSource> {
    known: Cache<S::Key, Arc<S::Row>, Weigh<S>>,
    absent: Cache<S::Key, ()>,
}

struct Weigh<S: RowSource>(fn(&S::Row) -> usize);

enum Read<K> {
    New(K),
    /// They are read only if they are cached.
    Changed(Vec<K>),
    AllChanged,
}

struct Reader<S: RowSource> {
    source: S,
    entries: Arc<Entries<S>>,
}

impl<S: RowSource> RowCache<S> {
    pub fn new(source: S) -> Self {
        let usual_count = S::MAX_BYTES as usize / (2 * ENTRY_BYTES);
        let known = Cache::with_weighter(usual_count, S::MAX_BYTES, Weigh(S::bytes));
        let entries = Arc::new(Entries { known, absent: Cache::new(MAX_ABSENT) });
        Self { reads: Batcher::new(Reader { source, entries: entries.clone() }, READS), entries }
    }

    /// `None` if it has to be read.
    pub fn cached(&self, key: &S::Key) -> Option<Option<Arc<S::Row>>> {
        self.entries.known.get(key).map(Some).or_else(|| self.entries.absent.get(key).map(|()| None))
    }

    pub async fn read(&self, key: S::Key) -> Result<Option<Arc<S::Row>>> {
        self.reads.run(Read::New(key)).await
    }

    pub async fn changed(&self, keys: Vec<S::Key>) -> Result<()> {
        self.reads.run(Read::Changed(keys)).await.map(drop)
    }

    pub async fn all_changed(&self) -> Result<()> {
        self.reads.run(Read::AllChanged).await.map(drop)
    }
}

impl<S: RowSource> Worker for Reader<S> {
    type Job = Read<S::Key>;
    type Answer = Option<Arc<S::Row>>;
    const STORE: &str = "the database";

    async fn run(&self, jobs: &[Self::Job]) -> Result<Vec<Self::Answer>> {
        let Entries { known, absent } = &*self.entries;
        let mut wanted = HashSet::new();
        for job in jobs {
            match job {
                Read::New(key) => _ = wanted.insert(*key),
                Read::Changed(keys) => {
                    wanted.extend(keys.iter().filter(|key| known.contains_key(*key) || absent.contains_key(*key)));
                }
                Read::AllChanged => {
                    known.clear();
                    absent.clear();
                }
            }
        }
        let rows = if wanted.is_empty() { Vec::new() } else { in_time(self.source.read(&wanted)).await? };
        let rows: HashMap<_, _> = rows.into_iter().map(|(key, row)| (key, Arc::new(row))).collect();
        for key in wanted {
            match rows.get(&key) {
                Some(row) => {
                    known.insert(key, row.clone());
                    absent.remove(&key);
                }
                None => {
                    absent.insert(key, ());
                    known.remove(&key);
                }
            }
        }
        Ok(jobs.iter().map(|job| if let Read::New(key) = job { rows.get(key).cloned() } else { None }).collect())
    }

    fn recovery(_: &Error) -> Recovery {
        Recovery::FailBatch
    }
}

impl<S: RowSource> Clone for Weigh<S> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<S: RowSource> Weighter<S::Key, Arc<S::Row>> for Weigh<S> {
    fn weight(&self, _: &S::Key, row: &Arc<S::Row>) -> u64 {
        (ENTRY_BYTES + self.0(row)) as u64
    }
}
