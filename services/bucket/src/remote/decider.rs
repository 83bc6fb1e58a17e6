//! Sends the operations that are waiting anyway for one primary in one trip. That is one script call, or else one for each
//! slot: while one of them moves, or if the cluster keeps a script to the keys that it declares.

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

static DECIDE: LazyLock<Script> = LazyLock::new(|| {
    let parts = [include_str!("read.lua"), include_str!("plain.lua"), kinds::LUA, include_str!("decide.lua")];
    Script::new(parts.concat().leak())
});

/// The most that one job weighs, unless it is one operation. Lua takes up to about 8,000 keys in a command.
pub(super) const MAX_JOB_WEIGHT: usize = 2048;

/// In claims on a bucket, or pins.
pub(super) const CAPACITY: Capacity = Capacity {
    // Redis works on one trip while the replies to the other are sent.
    batches_at_once: 2,
    // Small enough that a busy process has other checks to answer while Redis works.
    batch_weight: 64,
    total_weight: 262_144,
};

/// Operations that share a stripe, unless Redis is not sharded.
pub(super) type Job = Arc<Vec<Operation>>;

/// What became of each of a job's operations.
pub(super) type Results = Vec<Result<Outcome>>;

/// How a script is given its keys. Those that are declared must share a slot.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Declared,
    Undeclared,
}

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
        let reply: Vec<u8> =
            self.redis.eval(&DECIDE, |command| self.add_arguments(command, &call, Keys::Declared)).await?;
        outcomes(&mut Reply(&reply), job)
    }

    /// A Redis that is not sharded takes any keys in one call, and has all counters in the first stripe.
    fn stripe_of(&self, operations: &[Operation]) -> Stripe {
        if self.redis.is_sharded() { operations[0].stripe } else { Stripe(0) }
    }

    fn add_arguments(&self, command: &mut Cmd, call: &Call<'_>, keys: Keys) {
        command.arg(if keys == Keys::Declared { call.keys.len() } else { 0 });
        for key in &call.keys {
            command.arg(key.as_str());
        }
        command.arg(&call.packed).arg(self.clock.stopped_time().map(|time| time.to_string()).unwrap_or_default());
    }

    fn command<'a>(&self, stripe: Stripe, jobs: impl Iterator<Item = &'a Job>, keys: Keys) -> Cmd {
        let mut command = DECIDE.call();
        self.add_arguments(&mut command, &Call::new(stripe, jobs.flat_map(|job| job.iter()), &self.shares), keys);
        command
    }

    /// `None` if nothing was run.
    async fn run_across_slots(&self, jobs: &[Job]) -> Result<Option<Vec<Tried<Results>>>> {
        let stripe = jobs[0][0].stripe;
        let command = self.command(stripe, jobs.iter(), Keys::Undeclared);
        Ok(match self.redis.try_each::<Option<Vec<u8>>>(&stripe.tag(), vec![command]).await?.pop() {
            Some(Tried::Ran(reply)) => reply.transpose().map(|reply| answers(reply, jobs.iter())),
            _ => None,
        })
    }

    async fn run_by_slot(&self, jobs: &[Job]) -> Result<Vec<Tried<Results>>> {
        let mut order: Vec<_> = jobs.iter().enumerate().map(|(place, job)| (self.stripe_of(job), place)).collect();
        order.sort_unstable();
        let slots = || order.chunk_by(|(first, _), (second, _)| first == second);
        let jobs_of = |slot: &[(Stripe, usize)]| slot.iter().map(|&(_, place)| &jobs[place]).collect::<Vec<_>>();
        let commands = slots().map(|slot| self.command(slot[0].0, jobs_of(slot).into_iter(), Keys::Declared));
        let replies = self.redis.try_each::<Vec<u8>>(&order[0].0.tag(), commands.collect()).await?;

        let mut all: Vec<_> = jobs.iter().map(|_| Tried::NotRun).collect();
        for (slot, reply) in slots().zip(replies) {
            let Tried::Ran(reply) = reply else { continue };
            for (&(_, place), answer) in slot.iter().zip(answers(reply, jobs_of(slot).into_iter())) {
                all[place] = answer;
            }
        }
        Ok(all)
    }
}

/// For each of the jobs of one script call.
fn answers<'a>(reply: Result<Vec<u8>>, jobs: impl Iterator<Item = &'a Job>) -> Vec<Tried<Results>> {
    let mut reply = reply.as_deref().map(Reply);
    let answer = |job| match &mut reply {
        Ok(reply) => outcomes(reply, job),
        Err(error) => Err((*error).clone()),
    };
    jobs.map(answer).map(Tried::Ran).collect()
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
        if self.redis.scripts_cross_slots()
            && jobs.iter().any(|job| job[0].stripe != jobs[0][0].stripe)
            && let Some(answers) = self.run_across_slots(jobs).await?
        {
            return Ok(answers);
        }
        self.run_by_slot(jobs).await
    }

    /// A call that failed may have charged, so it is never sent again.
    fn recovery(_: &Error) -> Recovery {
        Recovery::FailQueue
    }
}
