//! Buckets in Redis or Redis Cluster.

mod lane;
mod wire;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use snug_runtime::batch::Batcher;
use snug_runtime::redis::Redis;
use snug_runtime::time::Clock;
use snug_runtime::{Result, telemetry};
use tracing::Instrument;

use self::lane::Lane;
use crate::{Counters, Key, Operation, Outcome, Space, Stripe, Sweep};

pub(crate) struct Remote {
    redis: Redis,
    /// One for each stripe on a cluster. A single Redis takes any keys in one call, so it has one.
    lanes: Vec<Arc<Batcher<Lane>>>,
}

impl Remote {
    pub fn new(redis: Redis, clock: Clock) -> Self {
        let stripes = Stripe::all().take(if redis.is_cluster() { Stripe::COUNT } else { 1 });
        Self { lanes: stripes.map(|stripe| Lane::open(stripe, redis.clone(), clock.clone())).collect(), redis }
    }

    /// Reports the steps that are waiting or under way as the queue `name`.
    pub fn watched(self, name: &'static str) -> Self {
        let lanes = self.lanes.clone();
        telemetry::queue_depth(name, move || lanes.iter().map(|lane| lane.depth()).sum());
        self
    }

    fn lane_of(&self, operation: &Operation) -> usize {
        operation.stripe.index() % self.lanes.len()
    }

    /// There is at least one operation, and all share a lane.
    pub async fn run_in_order(&self, operations: Vec<Operation>) -> Result<Vec<Outcome>> {
        self.lanes[self.lane_of(&operations[0])]
            .run(operations)
            .instrument(telemetry::store_span("redis", "decide"))
            .await
    }

    pub async fn run_each(&self, operations: Vec<Operation>) -> Vec<Result<Outcome>> {
        if let Some(first) = operations.first()
            && operations.iter().all(|operation| self.lane_of(operation) == self.lane_of(first))
        {
            let count = operations.len();
            let outcomes = self.run_in_order(operations).await;
            return outcomes.map_or_else(|error| vec![Err(error); count], |all| all.into_iter().map(Ok).collect());
        }
        let mut by_lane = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (place, operation) in operations.into_iter().enumerate() {
            by_lane.entry(self.lane_of(&operation)).or_default().extend([(place, operation)]);
        }
        let jobs =
            by_lane.into_values().map(async |(places, operations)| (places, self.run_in_order(operations).await));
        let mut results = Vec::new();
        for (places, outcomes) in join_all(jobs).await {
            match outcomes {
                Ok(outcomes) => results.extend(places.into_iter().zip(outcomes.into_iter().map(Ok))),
                Err(error) => results.extend(places.into_iter().map(|place| (place, Err(error.clone())))),
            }
        }
        results.sort_unstable_by_key(|(place, _)| *place);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub async fn pin(&self, key: &Key, value: &[u8], keep: Duration) -> Result<Option<Vec<u8>>> {
        let mut set = redis::cmd("SET");
        set.arg(key.as_str()).arg(value).arg(&["NX", "GET", "PX"]).arg(keep.as_millis() as u64);
        self.redis.query(&set).await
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

    pub async fn sweep(&self, sweeps: &HashMap<Space, Sweep>) -> Result<()> {
        for node in self.redis.primaries().await? {
            let mut cursor = 0;
            loop {
                let mut scan = redis::cmd("SCAN");
                scan.arg(cursor).arg(&["MATCH", Key::PATTERN, "COUNT", "1000"]);
                let (next, names): (u64, Vec<Vec<u8>>) = self.redis.query_on(&node, &scan).await?;
                let keys = names.into_iter().filter_map(|name| String::from_utf8(name).ok()).map(Key::found);
                let commands: Vec<_> =
                    keys.filter_map(|key| sweep_command(&key, *sweeps.get(&key.space()?)?)).collect();
                try_join_all(commands.iter().map(|command| self.redis.query::<()>(command))).await?;
                cursor = next;
                if cursor == 0 {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn sweep_command(key: &Key, sweep: Sweep) -> Option<redis::Cmd> {
    match sweep {
        Sweep::Delete => Some(redis::Cmd::unlink(key.as_str())),
        Sweep::Keep { seconds } => {
            key.is_bucket().then(|| redis::Cmd::expire(key.as_str(), seconds.into()).arg("GT").take())
        }
    }
}
