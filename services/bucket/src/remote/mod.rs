//! Limits in Redis or Redis Cluster.

mod call;
mod decider;
mod pins;
mod records;
mod reply;
mod shares;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use snug_api::Result;
use snug_base::time::Clock;
use snug_queue::CallerId;
use snug_queue::batch::Batcher;
use tracing::Instrument;

use self::decider::{CAPACITY, Decider, MAX_JOB_WEIGHT, Results};
use self::pins::Pinner;
pub(crate) use self::shares::Primary;
use crate::redis::{Redis, Tried};
use crate::sweep::SweepAction;
use crate::{Counters, Key, Operation, Outcome, Space, Stripe, Sweeps};

pub(crate) struct Remote {
    redis: Redis,
    /// By the number of their primary, so that a slow one holds up no other.
    queues: Arc<[Queues; Stripe::COUNT]>,
}

struct Queues {
    decider: Decider,
    decisions: Arc<Batcher<Decider>>,
    pins: Arc<Batcher<Pinner>>,
}

impl Remote {
    pub fn new(redis: Redis, clock: Clock) -> Self {
        let queues = |_| {
            let decider = Decider { redis: redis.clone(), clock: clock.clone(), shares: Arc::default() };
            let decisions = Batcher::new(decider.clone(), CAPACITY);
            Queues { decider, decisions, pins: Batcher::new(Pinner(redis.clone()), CAPACITY) }
        };
        Self { queues: Arc::new(std::array::from_fn(queues)), redis }
    }

    /// Reports the claims and pins that are waiting or under way as the queue `name`.
    pub fn watched(self, name: &'static str) -> Self {
        let queues = self.queues.clone();
        snug_telemetry::queue_depth(name, move || queues.iter().map(|to| to.decisions.depth() + to.pins.depth()).sum());
        self
    }

    pub fn primaries(&self) -> Vec<Primary<'_>> {
        let primaries = self.redis.known_primaries().into_iter().zip(self.queues.iter());
        primaries.map(|(address, to)| Primary { redis: &self.redis, address, shares: &to.decider.shares }).collect()
    }

    fn queues_to(&self, stripe: Stripe) -> &Queues {
        &self.queues[self.redis.shard_of(&stripe.tag()) % Stripe::COUNT]
    }

    /// One script call. There is at least one operation, and all share a slot.
    pub async fn run_together(&self, operations: Vec<Operation>) -> Result<Results> {
        let job = Arc::new(operations);
        let decide = async {
            let queues = self.queues_to(job[0].stripe);
            match queues.decisions.run(job.clone()).await? {
                Tried::Ran(outcomes) => outcomes,
                // Boxed, so that a check does not carry the state of what is so rare.
                Tried::NotRun => Box::pin(queues.decider.run_alone(&job)).await,
            }
        };
        decide.instrument(snug_telemetry::store_span("redis", "decide")).await
    }

    /// All share a slot. They go in as many trips as their weight calls for, so that other callers' trips can come between.
    async fn run_in_order(&self, mut operations: Vec<Operation>) -> Vec<Result<Outcome>> {
        let count = operations.len();
        let mut results = Vec::with_capacity(count);
        while !operations.is_empty() {
            let mut weight = 0;
            let too_many = operations.iter().position(|operation| {
                weight += decider::weight(operation);
                weight > MAX_JOB_WEIGHT
            });
            let later = operations.split_off(too_many.unwrap_or(operations.len()).max(1));
            match self.run_together(std::mem::replace(&mut operations, later)).await {
                Ok(outcomes) => results.extend(outcomes),
                Err(error) => {
                    results.resize(count, Err(error));
                    break;
                }
            }
        }
        results
    }

    pub async fn run_each(&self, operations: Vec<Operation>) -> Vec<Result<Outcome>> {
        if !self.redis.is_sharded() {
            return self.run_in_order(operations).await;
        }
        let mut by_slot = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (place, operation) in operations.into_iter().enumerate() {
            by_slot.entry(operation.stripe).or_default().extend([(place, operation)]);
        }
        let run = async |(places, operations): (Vec<_>, _)| places.into_iter().zip(self.run_in_order(operations).await);
        let mut results: Vec<_> = join_all(by_slot.into_values().map(run)).await.into_iter().flatten().collect();
        results.sort_unstable_by_key(|(place, _)| *place);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub async fn pin(&self, owner: CallerId, key: &Key, value: &[u8], keep: Duration) -> Result<Option<Vec<u8>>> {
        let queues = self.queues_to(key.stripe());
        if !shares::admits_pin(&queues.decider.shares, owner, key, value) {
            let first = Box::pin(self.redis.get(key.as_str())).await?;
            return first.ok_or_else(shares::refusal).map(Some);
        }
        let mut set = redis::cmd("SET");
        set.arg(key.as_str()).arg(value).arg(&["NX", "GET", "PX"]).arg(keep.as_millis() as u64);
        let set = Arc::new(set);
        match queues.pins.run(set.clone()).await? {
            Tried::Ran(first) => first,
            Tried::NotRun => Box::pin(self.redis.query(&set)).await,
        }
    }

    pub async fn unpin(&self, key: &Key) -> Result<()> {
        self.redis.query(redis::cmd("UNLINK").arg(key.as_str())).await
    }

    pub async fn record(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        records::read(&self.redis, key).await
    }

    pub async fn revise(
        &self,
        owner: CallerId,
        key: &Key,
        keep: Duration,
        change: impl Fn(Option<&[u8]>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        if self.queues_to(key.stripe()).decider.shares.allowance(owner).is_some_and(|may| !may.growth) {
            return Err(shares::refusal());
        }
        records::revise(&self.redis, key, keep, change).await
    }

    pub async fn counters(&self, space: Space) -> Result<Counters> {
        let stripes = Stripe::all().map(async |stripe| {
            let mut get = redis::cmd("HMGET");
            get.arg(Key::counters(stripe, space).as_str()).arg(&["allowed", "denied", "refunded"]);
            let [allowed, denied, refunded] =
                self.redis.query::<[Option<i64>; 3]>(&get).await?.map(Option::unwrap_or_default);
            Result::<_>::Ok(Counters { allowed, denied, refunded })
        });
        Ok(try_join_all(stripes).await?.into_iter().sum())
    }

    pub async fn sweep(&self, sweeps: &Sweeps) -> Result<()> {
        for node in self.redis.primaries().await? {
            // Text, since a proxy may put a shard's name in it.
            let mut cursor = "0".to_owned();
            loop {
                let mut scan = redis::cmd("SCAN");
                scan.arg(cursor).arg(&["MATCH", Key::PATTERN, "COUNT", "1000"]);
                let (next, names): (String, Vec<Vec<u8>>) = self.redis.query_on(&node, &scan).await?;
                let keys = names.into_iter().filter_map(|name| String::from_utf8(name).ok()).map(Key::found);
                let commands: Vec<_> = keys.filter_map(|key| Some(sweep_command(&key, sweeps.action(&key)?))).collect();
                try_join_all(commands.iter().map(|command| self.redis.query::<()>(command))).await?;
                cursor = next;
                if cursor == "0" {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn sweep_command(key: &Key, action: SweepAction) -> redis::Cmd {
    match action {
        SweepAction::Delete => redis::Cmd::unlink(key.as_str()),
        SweepAction::Keep { seconds } => redis::Cmd::expire(key.as_str(), seconds.into()).arg("GT").take(),
    }
}
