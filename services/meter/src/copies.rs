//! Copies of balances in Redis, which spare `check` its trip to SQL. No decision ever trusts one.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use snug_runtime::redis::{Redis, Script};
use snug_runtime::time::{Micros, SECOND};
use tokio::time::timeout;

use crate::ledger::Balance;
use crate::quota::Standing;
use crate::store::lock_of;
use crate::window::Window;

static PUBLISH: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("publish.lua")));

/// A hung Redis delays an answer by no more than this.
const PATIENCE: Duration = Duration::from_millis(200);
/// Enough to spread over a cluster, and few enough that a batch makes few calls.
const HASH_TAGS: u32 = 16;

/// An account's current window, as one transaction left it.
#[derive(Serialize, Deserialize)]
pub struct BalanceCopy {
    #[serde(skip)]
    pub metric_id: i64,
    #[serde(skip)]
    pub user: String,
    #[serde(skip)]
    pub version: i64,
    pub at: Micros,
    pub standing: Standing,
    pub window: Window,
    pub balance: Balance,
}

#[derive(Clone)]
pub struct Copies(pub Option<Redis>);

fn key(metric_id: i64, user: &str) -> (u32, String) {
    let tag = lock_of(metric_id, user) % HASH_TAGS;
    (tag, format!("snug:meter:{{{tag:x}}}:{metric_id:x}:{user}"))
}

impl Copies {
    /// If this fails, the older copies lapse within a second.
    pub async fn publish(&self, copies: &[BalanceCopy]) {
        let Some(redis) = &self.0 else { return };
        let mut calls = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for copy in copies {
            let (tag, key) = key(copy.metric_id, &copy.user);
            if let Ok(value) = postcard::to_extend(copy, Vec::from((copy.version as f64).to_le_bytes())) {
                calls.entry(if redis.is_cluster() { tag } else { 0 }).or_default().extend([(key, value)]);
            }
        }
        let call = async |(keys, values): &(Vec<_>, Vec<_>)| {
            redis.eval::<()>(&PUBLISH, |call| _ = call.arg(keys.len()).arg(keys).arg(values)).await
        };
        let _ = timeout(PATIENCE, join_all(calls.values().map(call))).await;
    }

    pub async fn read(&self, metric_id: i64, user: &str, now: Micros) -> Option<BalanceCopy> {
        let get = redis::Cmd::get(key(metric_id, user).1);
        let value = timeout(PATIENCE, self.0.as_ref()?.query::<Option<Vec<u8>>>(&get)).await.ok()?.ok()??;
        // A write that a stalled Redis ran late has a fresh expiry, but not a fresh time.
        postcard::from_bytes::<BalanceCopy>(value.get(8..)?).ok().filter(|copy| now - copy.at < SECOND)
    }
}
