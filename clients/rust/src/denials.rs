//! Remembers denials, so that a flood costs Snug about one call a second, and an outage frees nobody who was denied.

use std::iter::once;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use hashlink::LruCache;

use crate::decision::milliseconds;
use crate::error::Result;
use crate::lock;
use crate::proto::throttle::{CheckRequest, CheckResponse};

const MAX_BUCKETS: usize = 10_000;
/// Of one bucket.
const MAX_COSTS: usize = 4;
/// So that a reset, a raised limit, a resume or another process's release is soon seen.
const LONGEST_FRESH: Duration = Duration::from_secs(1);

/// What has a plan's limits to itself.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Bucket {
    pub plan_id: String,
    pub subject: String,
    pub action: String,
}

pub(crate) enum Recalled {
    Fresh(Box<Result<CheckResponse>>),
    /// It is likely to be denied again, but Snug must be asked.
    Stale,
    Nothing,
}

pub(crate) struct Denials(Mutex<Memory>);

struct Memory {
    /// One for each cost, newest first.
    denials: LruCache<Bucket, Vec<Denial>>,
    /// When this client last gave a bucket room. A denial that was on its way by then may be out of date.
    freed_at: LruCache<Bucket, Instant>,
    /// No denial that was asked for before this is fresh.
    stale_before: Instant,
}

struct Denial {
    /// An error if the cost is above the plan's `max_cost`.
    reply: Result<CheckResponse>,
    cost: Option<i64>,
    /// From its receipt until a token bucket has room, if it may be that which denied the check.
    turn_after: Option<Duration>,
    received_at: Instant,
    asked_at: Instant,
    fresh_until: Instant,
}

impl Denials {
    pub fn new() -> Self {
        let (denials, freed_at) = (LruCache::new(MAX_BUCKETS), LruCache::new(MAX_BUCKETS));
        Self(Mutex::new(Memory { denials, freed_at, stale_before: Instant::now() }))
    }

    /// It goes by when the check was made, so a denial that came while the check waited is its answer too.
    pub fn recall(&self, check: &CheckRequest, made_at: Instant) -> Recalled {
        let mut memory = lock(&self.0);
        let stale_before = memory.stale_before;
        let is_fresh = |denial: &Denial| made_at < denial.fresh_until && denial.asked_at >= stale_before;
        let binding = memory.covering(check).filter(|denial| !denial.may_get_in_line(check));
        match binding.max_by_key(|denial| (is_fresh(denial), denial.cost)) {
            Some(denial) if is_fresh(denial) => Recalled::Fresh(denial.counted_down().into()),
            Some(_) => Recalled::Stale,
            None => Recalled::Nothing,
        }
    }

    /// For a check that Snug did not answer. A denial stands until its reset, and is fresh for another second.
    pub fn recall_in_outage(&self, check: &CheckRequest) -> Option<Result<CheckResponse>> {
        let mut memory = lock(&self.0);
        let standing = memory.covering(check).filter_map(|denial| Some((denial.until_reset()?, denial)));
        let (left, denial) = standing.max_by_key(|(_, denial)| denial.cost)?;
        denial.asked_at = Instant::now();
        denial.fresh_until = denial.asked_at + left.min(LONGEST_FRESH);
        Some(denial.counted_down())
    }

    pub fn learn(&self, check: &CheckRequest, asked_at: Instant, reply: &Result<CheckResponse>) {
        let is_denial = match reply {
            // A place in line shows that there is still no room.
            Ok(reply) if reply.wait_ms > Some(0) => return,
            Ok(reply) => !reply.allowed,
            Err(error) if error.is_refusal("invalid_cost") && check.cost > Some(0) => true,
            Err(_) => return,
        };
        let mut memory = lock(&self.0);
        if !is_denial {
            if let Some(denials) = memory.denials_for(check) {
                denials.retain(|denial| !denial.covers(check));
            }
            return;
        }
        let bucket = check.into();
        if is_plain(check) && memory.freed_at.peek(&bucket).is_none_or(|&freed_at| freed_at < asked_at) {
            let older = memory.denials.remove(&bucket).into_iter().flatten().filter(|older| older.cost != cost(check));
            let denials = once(Denial::new(check, asked_at, reply.clone())).chain(older).take(MAX_COSTS).collect();
            memory.denials.insert(bucket, denials);
        }
    }

    pub fn forget(&self, bucket: &Bucket) {
        let mut memory = lock(&self.0);
        memory.denials.remove(bucket);
        memory.freed_at.insert(bucket.clone(), Instant::now());
    }

    pub fn make_all_stale(&self) {
        lock(&self.0).stale_before = Instant::now();
    }
}

impl Memory {
    fn denials_for(&mut self, check: &CheckRequest) -> Option<&mut Vec<Denial>> {
        if self.denials.is_empty() || !is_plain(check) {
            return None;
        }
        self.denials.get_mut(&Bucket::from(check))
    }

    fn covering(&mut self, check: &CheckRequest) -> impl Iterator<Item = &mut Denial> {
        self.denials_for(check).into_iter().flatten().filter(|denial| denial.covers(check))
    }
}

impl Denial {
    fn new(check: &CheckRequest, asked_at: Instant, reply: Result<CheckResponse>) -> Self {
        let received_at = Instant::now();
        let wait = temporary(&reply).map_or(Duration::MAX, |reply| milliseconds(reply.retry_after_ms));
        // A check that would have waited so long was denied by a limit that has no line.
        let turn_after = (temporary(&reply).is_some() && wait > milliseconds(check.max_wait_ms)).then_some(wait);
        let fresh_until = received_at + wait.min(LONGEST_FRESH);
        Self { reply, cost: cost(check), turn_after, received_at, asked_at, fresh_until }
    }

    fn may_get_in_line(&self, check: &CheckRequest) -> bool {
        let is_in_reach = |turn: Duration| self.received_at.elapsed() + milliseconds(check.max_wait_ms) >= turn;
        check.max_wait_ms > 0 && self.turn_after.is_some_and(is_in_reach)
    }

    fn covers(&self, check: &CheckRequest) -> bool {
        match (self.cost, cost(check)) {
            (Some(denied), Some(asked)) => asked >= denied,
            (denied, asked) => asked == denied,
        }
    }

    /// `None` once it has passed.
    fn until_reset(&self) -> Option<Duration> {
        let reset = |reply: &CheckResponse| milliseconds(reply.reset_after_seconds.saturating_mul(1000));
        let lasts = match &self.reply {
            // Its customer may be resumed at any time, and must not then be denied for the length of an outage.
            Ok(reply) if reply.is_suspended() => LONGEST_FRESH,
            reply => temporary(reply).map_or(Duration::MAX, reset),
        };
        lasts.checked_sub(self.received_at.elapsed())
    }

    fn counted_down(&self) -> Result<CheckResponse> {
        let passed_ms = i64::try_from(self.received_at.elapsed().as_millis()).unwrap_or(i64::MAX);
        // A wait that was not 0 stays above it, since the check is still denied.
        let count_down = |wait: &mut i64, passed: i64| *wait = wait.saturating_sub(passed).max((*wait).min(1));
        let mut reply = self.reply.clone()?;
        count_down(&mut reply.retry_after_ms, passed_ms);
        count_down(&mut reply.reset_after_seconds, passed_ms / 1000);
        reply.limits.iter_mut().for_each(|limit| count_down(&mut limit.reset_after_seconds, passed_ms / 1000));
        Ok(reply)
    }
}

impl From<&CheckRequest> for Bucket {
    fn from(check: &CheckRequest) -> Self {
        Self { plan_id: check.plan_id.clone(), subject: check.subject.clone(), action: check.action.clone() }
    }
}

/// A forced check always passes, and one with a key may be a replay.
fn is_plain(check: &CheckRequest) -> bool {
    !check.force && check.idempotency_key.is_empty()
}

/// `None` for a named action's own cost, which only Snug knows.
fn cost(check: &CheckRequest) -> Option<i64> {
    check.cost.or(check.action.is_empty().then_some(1))
}

/// The denial, unless no wait will end it.
fn temporary(reply: &Result<CheckResponse>) -> Option<&CheckResponse> {
    reply.as_ref().ok().filter(|reply| !reply.exceeds_capacity && !reply.is_suspended())
}
