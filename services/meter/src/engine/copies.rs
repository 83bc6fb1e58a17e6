//! Copies of balances in Redis, which spare `check` its trip to SQL. No decision ever trusts one.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use snug_runtime::redis::{Redis, Script};
use snug_runtime::time::{Micros, SECOND};
use tokio::time::timeout;

use crate::ledger::Counter;
use crate::store::{Snapshot, lock_of};
use crate::values::calendar::Window;
use crate::values::names::AccountId;
use crate::values::quota::Standing;
use crate::values::units::Units;

static PUBLISH: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("publish.lua")));

/// A hung Redis delays an answer by no more than this.
const PATIENCE: Duration = Duration::from_millis(200);
/// Enough to spread over a cluster, and few enough that a batch makes few calls.
const HASH_TAGS: u32 = 16;
/// A value starts with its version, as a double.
const VERSION_BYTES: usize = 8;

/// Replicas of neighbouring releases read each other's, so a new form needs a new key.
#[derive(Serialize, Deserialize)]
pub struct BalanceCopy {
    at: Micros,
    pub standing: Standing,
    pub window: Window,
    used: Units,
    reserved: Units,
}

impl BalanceCopy {
    pub fn counter(&self) -> Counter {
        Counter { used: self.used, reserved: self.reserved, ..Counter::default() }
    }
}

#[derive(Clone)]
pub struct Copies(pub Option<Redis>);

#[derive(Default)]
struct Call {
    keys: Vec<String>,
    values: Vec<Vec<u8>>,
}

fn tag(account: &AccountId) -> u32 {
    lock_of(account.metric, &account.user) % HASH_TAGS
}

fn key(account: &AccountId) -> String {
    format!("snug:meter:{{{:x}}}:{:x}:{}", tag(account), account.metric.0, account.user)
}

impl Copies {
    /// If this fails, the older copies lapse within a second.
    pub async fn publish(&self, snapshots: Vec<Snapshot>) {
        let Some(redis) = &self.0 else { return };
        let mut calls = BTreeMap::<u32, Call>::new();
        for Snapshot { account, version, at, standing, window, counter } in snapshots {
            let copy = BalanceCopy { at, standing, window, used: counter.used, reserved: counter.reserved };
            if let Ok(value) = postcard::to_extend(&copy, Vec::from((version as f64).to_le_bytes())) {
                let call = calls.entry(if redis.is_cluster() { tag(&account) } else { 0 }).or_default();
                call.keys.push(key(&account));
                call.values.push(value);
            }
        }
        let send = async |Call { keys, values }: &Call| {
            redis.eval::<()>(&PUBLISH, |call| _ = call.arg(keys.len()).arg(keys).arg(values)).await
        };
        let _ = timeout(PATIENCE, join_all(calls.values().map(send))).await;
    }

    pub async fn read(&self, account: &AccountId, now: Micros) -> Option<BalanceCopy> {
        let get = redis::Cmd::get(key(account));
        let value = timeout(PATIENCE, self.0.as_ref()?.query::<Option<Vec<u8>>>(&get)).await.ok()?.ok()??;
        let copy: BalanceCopy = postcard::from_bytes(value.get(VERSION_BYTES..)?).ok()?;
        // A write that a stalled Redis ran late has a fresh expiry, but not a fresh time.
        (now - copy.at < SECOND).then_some(copy)
    }
}
