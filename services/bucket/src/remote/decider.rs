//! Sends the operations that are waiting anyway for one primary in one trip, with one script call for each slot.

use std::sync::{Arc, LazyLock};

use redis::Cmd;
use snug_api::{Error, Result};
use snug_base::time::Clock;
use snug_queue::batch::{Capacity, Recovery, Worker};

use super::call::Call;
use super::reply::Reply;
use crate::redis::{Redis, Script, Tried};
use crate::shares::Shares;
use crate::{Claim, Operation, Outcome, Rule, Step, Stripe, kinds};

static DECIDE: LazyLock<Script> =
    LazyLock::new(|| Script::new([kinds::LUA, include_str!("decide.lua")].concat().leak()));

/// The most that one job weighs, unless it is one operation. Lua takes up to about 8,000 keys in a command.
pub(super) const MAX_JOB_WEIGHT: usize = 2048;

/// In claims on a bucket, or pins.
pub(super) const CAPACITY: Capacity = Capacity {
    // Redis works on one trip while the replies to the other are sent.
    batches_at_once: 2,
    // A trip then holds Redis up for a millisecond or two.
    batch_weight: 256,
    total_weight: 262_144,
};

/// Operations that share a stripe, unless Redis is not sharded.
pub(super) type Job = Arc<Vec<Operation>>;

/// What became of each of a job's operations.
pub(super) type Results = Vec<Result<Outcome>>;

/// For one primary.
#[derive(Clone)]
pub(super) struct Decider {
    pub redis: Redis,
    pub clock: Clock,
    pub shares: Arc<Shares>,
}

impl Decider {
    /// For a job that its queue did not run. It follows its keys, while the queue goes on.
    pub async fn run_alone(&self, job: &Job) -> Result<Results> {
        let call = Call::new(self.stripe_of(job), job.iter(), &self.shares);
        let reply: Vec<u8> = self.redis.eval(&DECIDE, |command| self.add_arguments(command, &call)).await?;
        outcomes(&mut Reply(&reply), job)
    }

    /// A Redis that is not sharded takes any keys in one call, and has all counters in the first stripe.
    fn stripe_of(&self, operations: &[Operation]) -> Stripe {
        if self.redis.is_sharded() { operations[0].stripe } else { Stripe(0) }
    }

    fn add_arguments(&self, command: &mut Cmd, call: &Call<'_>) {
        command.arg(call.keys.len());
        for key in &call.keys {
            command.arg(key.as_str());
        }
        command.arg(&call.packed).arg(self.clock.stopped_time());
    }
}

fn outcomes(reply: &mut Reply<'_>, job: &Job) -> Result<Results> {
    let outcomes: Option<_> = job.iter().map(|_| reply.result()).collect();
    outcomes.ok_or_else(|| Error::internal("the script's reply cannot be read"))
}

/// About what an operation costs Redis. A claim on a log may have to copy or walk all of its entries.
pub(super) fn weight(operation: &Operation) -> usize {
    let of_step = |step: &Step| step.claims.iter().map(|claim| 1 + entries(step, claim) / 64).sum::<usize>();
    operation.steps.iter().map(of_step).sum::<usize>().max(1)
}

fn entries(step: &Step, claim: &Claim) -> usize {
    let is_forced = step.effect.is_charge() && claim.need == 0 && claim.amount > 0;
    match claim.rule {
        Rule::TokenBucket { .. } | Rule::FixedWindow { .. } => 0,
        _ if is_forced => kinds::MAX_ENTRIES,
        Rule::SlidingWindow(limits) | Rule::Concurrency(limits) => limits.max as usize,
    }
}

impl Worker for Decider {
    type Job = Job;
    type Answer = Tried<Results>;
    const STORE: &str = "Redis";

    fn weight(operations: &Job) -> usize {
        operations.iter().map(weight).sum()
    }

    async fn run(&self, jobs: &[Job]) -> Result<Vec<Self::Answer>> {
        let mut order: Vec<_> = jobs.iter().enumerate().map(|(place, job)| (self.stripe_of(job), place)).collect();
        order.sort_unstable();
        let slots = || order.chunk_by(|(first, _), (second, _)| first == second);
        let command = |slot: &[(Stripe, usize)]| {
            let mut command = DECIDE.call();
            let operations = slot.iter().flat_map(|&(_, place)| jobs[place].iter());
            self.add_arguments(&mut command, &Call::new(slot[0].0, operations, &self.shares));
            command
        };
        let replies = self.redis.try_each::<Vec<u8>>(slots().map(command).collect()).await?;

        let mut answers: Vec<_> = jobs.iter().map(|_| Tried::NotRun).collect();
        for (slot, reply) in slots().zip(replies) {
            let Tried::Ran(reply) = reply else { continue };
            let mut reply = reply.as_deref().map(Reply);
            for &(_, place) in slot {
                answers[place] = Tried::Ran(match &mut reply {
                    Ok(reply) => outcomes(reply, &jobs[place]),
                    Err(error) => Err((*error).clone()),
                });
            }
        }
        Ok(answers)
    }

    /// A call that failed may have charged, so it is never sent again.
    fn recovery(_: &Error) -> Recovery {
        Recovery::FailQueue
    }
}
