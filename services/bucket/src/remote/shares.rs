//! Keeps owners to their shares of a primary's memory.

use snug_api::Error;
use snug_queue::CallerId;
use snug_telemetry::Store;

use crate::redis::{Address, Memory, Redis};
use crate::shares::{OwnerUsage, Shares};
use crate::{Key, Operation, Rule};

/// About what Redis takes for a key with an expiry, beside its name and value.
const KEY_OVERHEAD: i64 = 128;
/// About that of a new limit, a memo or a marker.
const USUAL_VALUE: i64 = 64;
const DRAWS: usize = 512;

/// What must hold for an operation to run, unless it is a repeat.
pub(super) enum Condition<'a> {
    Exists(&'a Key),
    Never,
}

fn bytes(key: &Key, value: i64) -> i64 {
    KEY_OVERHEAD + key.as_str().len() as i64 + value
}

pub(crate) struct Primary<'a> {
    pub redis: &'a Redis,
    pub address: Address,
    pub shares: &'a Shares,
}

impl Primary<'_> {
    pub async fn memory(&self) -> Option<Memory> {
        self.redis.memory(&self.address).await
    }

    /// Some keys, each with the bytes that it stands for.
    pub async fn draw(&self) -> Option<Vec<(Key, i64)>> {
        let sample = self.redis.sample(&self.address, Key::PREFIX, DRAWS).await?;
        let weighed = |(name, value): (String, i64)| {
            let key = Key::found(name);
            let amount = bytes(&key, value) as f64 * sample.weight;
            (key, amount as i64)
        };
        Some(sample.keys.into_iter().map(weighed).collect())
    }
}

/// None, unless its owner holds its share. Until the next measurement, each key that it may add counts as added.
pub(super) fn conditions<'a>(shares: &Shares, operation: &'a Operation) -> Vec<Condition<'a>> {
    let mut conditions = Vec::new();
    let Some((owner, may)) = operation.owner.and_then(|owner| Some((owner, shares.allowance(owner)?))) else {
        return conditions;
    };
    let mut added = OwnerUsage::default();
    for claim in operation.adding_claims() {
        let grows = matches!(claim.rule, Rule::SlidingWindow(_) | Rule::Concurrency(_)) && claim.amount > 0;
        if may.subjects {
            added.subjects += bytes(&claim.key, USUAL_VALUE);
        } else {
            conditions.push(if grows && !may.growth { Condition::Never } else { Condition::Exists(&claim.key) });
        }
    }
    match &operation.once {
        Some(once) if may.receipts => added.receipts += bytes(once.key(), USUAL_VALUE),
        Some(_) => conditions.push(Condition::Never),
        None => {}
    }
    shares.add(owner, added);
    conditions
}

/// Whether the owner may add a pin. If so, it counts as added.
pub(super) fn admits_pin(shares: &Shares, owner: CallerId, key: &Key, value: &[u8]) -> bool {
    let admitted = shares.allowance(owner).is_none_or(|may| may.receipts);
    if admitted {
        shares.add(owner, OwnerUsage { subjects: 0, receipts: bytes(key, value.len() as i64) });
    }
    admitted
}

pub(super) fn refusal() -> Error {
    let error = crate::shares::refusal("Redis's memory: raise its maxmemory");
    snug_telemetry::store_failed(Store::Redis, &error);
    error
}
