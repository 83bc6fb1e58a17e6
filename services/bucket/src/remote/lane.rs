//! Sends the operations that are waiting anyway in one script call.

use std::sync::{Arc, LazyLock};

use snug_runtime::batch::{Batcher, Capacity, Recovery, Worker};
use snug_runtime::redis::{Redis, Script};
use snug_runtime::time::Clock;
use snug_runtime::{Error, Result};

use super::wire::{Call, Reply};
use crate::{Operation, Outcome, Stripe};

static DECIDE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("decide.lua")));

/// In steps.
const CAPACITY: Capacity = Capacity {
    // Redis works on one call while the replies to the other are sent.
    batches_at_once: 2,
    // A call then holds Redis up for about a millisecond.
    batch_weight: 256,
    total_weight: 262_144,
};

/// The way to one cluster slot, or to the whole of a single Redis. A slow node holds up only its own lanes.
pub(super) struct Lane {
    stripe: Stripe,
    redis: Redis,
    clock: Clock,
}

impl Lane {
    pub fn open(stripe: Stripe, redis: Redis, clock: Clock) -> Arc<Batcher<Self>> {
        Batcher::new(Self { stripe, redis, clock }, CAPACITY)
    }
}

impl Worker for Lane {
    type Job = Vec<Operation>;
    type Answer = Vec<Outcome>;
    const STORE: &str = "Redis";

    fn weight(operations: &Self::Job) -> usize {
        operations.iter().map(|operation| operation.steps.len()).sum()
    }

    async fn run(&self, jobs: &[Self::Job]) -> Result<Vec<Self::Answer>> {
        let call = Call::new(self.stripe, jobs.iter().flatten());
        let arguments = |command: &mut redis::Cmd| {
            command.arg(call.keys.len());
            for key in &call.keys {
                command.arg(key.as_str());
            }
            command.arg(&call.packed).arg(self.clock.stopped_time());
        };
        let reply: Vec<u8> = self.redis.eval(&DECIDE, arguments).await?;
        let mut reply = Reply(&reply);
        let answers = jobs.iter().map(|job| job.iter().map(|operation| reply.outcome(operation)).collect());
        answers.collect::<Option<_>>().ok_or_else(|| Error::internal("the script's reply is cut short"))
    }

    /// A call that failed may have charged, so it is never sent again.
    fn recovery(_: &Error) -> Recovery {
        Recovery::FailQueue
    }
}
