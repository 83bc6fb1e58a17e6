//! Sheds load: bounds the requests under way and their bytes, and each caller's share of those.
//!
//! A share is measured against what is still free. So one caller alone can have most, and always leaves some.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opentelemetry::metrics::BoundCounter;
use snug_api::{Error, Result};
use snug_base::Settings;
use snug_queue::{CallerId, FairPermit, FairSemaphore};

use crate::seats::{Busy, Seat};

/// A body or a reply of this size is bounded by its request's place alone, and never shed for its bytes.
pub const SMALL_BYTES: usize = 16 << 10;

/// For bodies, and again for replies.
const MAX_BYTES: usize = 128 << 20;
/// A larger reply counts as this much, so that even the largest report fits.
const MAX_REPLY_WEIGHT: usize = 24 << 20;

/// A request that takes less memory than this to serve needs no turn.
const LIGHT_WORK: usize = 8 << 10;
/// The most that one request counts for.
const MAX_WORK: usize = 4 << 20;
/// About sixteen batches of a thousand.
const WORK_PER_CALLER: usize = 4 * MAX_WORK;

pub struct Load {
    held: Arc<Mutex<Holdings>>,
    pub(super) max_requests: usize,
    batches: FairSemaphore,
    shed: BoundCounter<u64>,
}

#[derive(Default)]
struct Holdings {
    all: Holding,
    by_caller: HashMap<CallerId, Holding>,
}

#[derive(Clone, Copy, Default)]
struct Holding {
    requests: usize,
    body_bytes: usize,
    reply_bytes: usize,
}

/// A request's part of the load, given back when it is dropped.
pub struct Ticket {
    load: Arc<Load>,
    caller: Option<CallerId>,
    own: Holding,
    _connection: Option<Busy>,
}

impl Load {
    pub fn new(settings: &Settings, listener: &'static str) -> anyhow::Result<Arc<Self>> {
        let max_requests = settings.number("SNUG_MAX_IN_FLIGHT", 6144, 1..=1_000_000)?;
        let held = Arc::<Mutex<Holdings>>::default();
        let watched = held.clone();
        snug_telemetry::queue_depth(listener, move || lock(&watched).all.requests);
        let shed =
            snug_telemetry::counter("snug_requests_shed", "Requests refused under overload", &[("listener", listener)]);
        let batches = FairSemaphore::new("large requests", WORK_PER_CALLER).out_of(3 * WORK_PER_CALLER);
        Ok(Arc::new(Self { held, max_requests, batches, shed }))
    }

    /// A place for a request whose caller is not known, while so few are under way that it does not matter.
    pub fn admit_unnamed(self: &Arc<Self>, seat: Option<&Seat>) -> Option<Ticket> {
        let mut held = lock(&self.held);
        (held.all.requests < self.max_requests.div_ceil(16)).then(|| self.issue(&mut held, None, seat))
    }

    pub fn admit(self: &Arc<Self>, caller: CallerId, seat: Option<&Seat>) -> Result<Ticket> {
        let mut held = lock(&self.held);
        let free = self.max_requests.saturating_sub(held.all.requests);
        let share = if caller == CallerId::ANONYMOUS { free } else { 3 * free };
        if held.of(caller).requests >= share {
            return Err(self.overloaded());
        }
        Ok(self.issue(&mut held, Some(caller), seat))
    }

    /// Whether a request that takes about `work` bytes to serve must have a [`Self::turn`].
    pub fn is_large(work: usize) -> bool {
        work > LIGHT_WORK
    }

    /// Large requests take turns, or one caller's could fill the memory and keep every thread busy.
    pub async fn turn(&self, caller: CallerId, work: usize) -> Result<FairPermit> {
        self.batches.acquire_many(caller, work.min(MAX_WORK) as u32).await.inspect_err(|_| self.shed.add(1))
    }

    fn issue(self: &Arc<Self>, held: &mut Holdings, caller: Option<CallerId>, seat: Option<&Seat>) -> Ticket {
        let own = Holding { requests: 1, ..Holding::default() };
        held.replace(caller, Holding::default(), own);
        Ticket { load: self.clone(), caller, own, _connection: seat.map(Seat::busy) }
    }

    fn overloaded(&self) -> Error {
        self.shed.add(1);
        Error::unavailable("the server is overloaded, or you have all of your share of it; try again shortly")
    }
}

impl Ticket {
    /// Makes room for a body of this size in all, before it is read.
    pub fn hold_body(&mut self, caller: CallerId, bytes: usize) -> Result<()> {
        self.grow(caller, Holding { body_bytes: bytes, ..self.own }, |holding| holding.body_bytes)
    }

    /// Makes room for a reply. A large one takes the place of the body. The ticket must last until it has been sent.
    pub fn hold_reply(&mut self, caller: CallerId, bytes: usize) -> Result<()> {
        let wanted = Holding { body_bytes: 0, reply_bytes: bytes.min(MAX_REPLY_WEIGHT), ..self.own };
        self.grow(caller, wanted, |holding| holding.reply_bytes)
    }

    /// The caller may end up with as many `bytes` as it leaves free.
    fn grow(&mut self, caller: CallerId, wanted: Holding, bytes: fn(Holding) -> usize) -> Result<()> {
        if bytes(wanted) <= SMALL_BYTES {
            return Ok(());
        }
        let mut held = lock(&self.load.held);
        let added = bytes(wanted).saturating_sub(bytes(self.own));
        if bytes(held.of(caller)) + bytes(held.all) + 2 * added > MAX_BYTES {
            return Err(self.load.overloaded());
        }
        held.replace(self.caller, self.own, Holding::default());
        held.replace(Some(caller), Holding::default(), wanted);
        self.caller = Some(caller);
        self.own = wanted;
        Ok(())
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        lock(&self.load.held).replace(self.caller, self.own, Holding::default());
    }
}

impl Holdings {
    fn of(&self, caller: CallerId) -> Holding {
        self.by_caller.get(&caller).copied().unwrap_or_default()
    }

    fn replace(&mut self, caller: Option<CallerId>, old: Holding, new: Holding) {
        self.all.replace(old, new);
        let Some(caller) = caller else { return };
        let own = self.by_caller.entry(caller).or_default();
        own.replace(old, new);
        if own.requests == 0 {
            self.by_caller.remove(&caller);
        }
    }
}

impl Holding {
    fn replace(&mut self, old: Self, new: Self) {
        self.requests = self.requests - old.requests + new.requests;
        self.body_bytes = self.body_bytes - old.body_bytes + new.body_bytes;
        self.reply_bytes = self.reply_bytes - old.reply_bytes + new.reply_bytes;
    }
}

fn lock(held: &Mutex<Holdings>) -> MutexGuard<'_, Holdings> {
    held.lock().unwrap_or_else(PoisonError::into_inner)
}
