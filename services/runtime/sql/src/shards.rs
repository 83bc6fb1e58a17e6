//! Where Citus keeps the rows of each value of a distribution column.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use sea_orm::{ConnectionTrait, DbErr, FromQueryResult};
use snug_api::Result;
use snug_base::Tasks;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Sql, in_time};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Counts the shards, in the order of their hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShardNumber(pub usize);

/// It only says which rows can share a statement. Citus routes each, so a stale copy misplaces no row.
pub struct Shards {
    /// Ascending.
    all: Vec<Shard>,
    permits: HashMap<i32, Arc<Semaphore>>,
}

#[derive(PartialEq, FromQueryResult)]
struct Shard {
    last_hash: i32,
    worker: i32,
}

/// The latest copy, or none while the tables are not distributed.
#[derive(Clone, Default)]
pub(crate) struct KnownShards(Arc<RwLock<Option<Arc<Shards>>>>);

impl KnownShards {
    pub fn get(&self) -> Option<Arc<Shards>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Shards {
    /// The workers share half of the connections evenly.
    fn new(all: Vec<Shard>, connections: u32) -> Self {
        let workers: std::collections::HashSet<_> = all.iter().map(|shard| shard.worker).collect();
        let each = (connections as usize / 2 / workers.len()).max(1);
        Self { all, permits: workers.into_iter().map(|worker| (worker, Arc::new(Semaphore::new(each)))).collect() }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn of(&self, value: i64) -> ShardNumber {
        let hash = hashint8(value);
        ShardNumber(self.all.partition_point(|shard| shard.last_hash < hash).min(self.all.len() - 1))
    }

    /// Waits for a turn on a shard's worker, so that one which has stopped answering cannot take every connection.
    pub async fn permit(&self, shard: ShardNumber) -> Option<OwnedSemaphorePermit> {
        self.permits[&self.all.get(shard.0)?.worker].clone().acquire_owned().await.ok()
    }
}

impl Sql {
    /// Keeps a copy of a table's shards, which those that are colocated with it share.
    pub async fn follow_shards(&self, table: &'static str, tasks: &Tasks) -> Result<()> {
        if self.is_postgres() {
            in_time(self.clone().read_shards(table)).await?;
            let sql = self.clone();
            tasks.repeat(POLL_INTERVAL, move || in_time(sql.clone().read_shards(table)));
        }
        Ok(())
    }

    pub async fn has_citus(&self) -> Result<bool, DbErr> {
        let select = self.statement("SELECT 1 FROM pg_extension WHERE extname = 'citus'", []);
        Ok(self.is_postgres() && self.reader().query_one_raw(select).await?.is_some())
    }

    async fn read_shards(self, table: &str) -> Result<(), DbErr> {
        let select = "SELECT shardmaxvalue::int AS last_hash, min(groupid) AS worker \
            FROM pg_dist_shard JOIN pg_dist_placement USING (shardid) \
            WHERE logicalrelid = to_regclass($1) AND shardmaxvalue IS NOT NULL GROUP BY 1 ORDER BY 1";
        let all = match self.has_citus().await? {
            true => Shard::find_by_statement(self.statement(select, [table.into()])).all(self.reader()).await?,
            false => Vec::new(),
        };
        let mut known = self.writer.shards.0.write().unwrap_or_else(PoisonError::into_inner);
        if known.as_ref().map_or(&[][..], |known| &known.all) != all {
            *known = (!all.is_empty()).then(|| Arc::new(Shards::new(all, self.pool_size)));
        }
        Ok(())
    }
}

/// PostgreSQL's hash of a `BIGINT`, by which Citus places it: the last rounds of Jenkins's lookup3, on both halves as one.
fn hashint8(value: i64) -> i32 {
    let (low, high) = (value as u32, (value >> 32) as u32);
    let seed = 0x9e37_79b9_u32 + 4 + 3_923_095;
    let mut words = [seed.wrapping_add(low ^ if value < 0 { !high } else { high }), seed, seed];
    for (round, bits) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let (changed, by) = ((round + 2) % 3, words[(round + 1) % 3]);
        words[changed] = (words[changed] ^ by).wrapping_sub(by.rotate_left(bits));
    }
    words[2] as i32
}

#[test]
fn on_postgres_the_hash_is_the_servers() {
    let postgres = snug_testkit::Postgres::start();
    for value in [0, 1, -1, 77_777, i64::from(u32::MAX), 1 << 40, i64::MIN + 1] {
        assert_eq!(hashint8(value).to_string(), postgres.sql(&format!("SELECT hashint8({value})")), "{value}");
    }
}
