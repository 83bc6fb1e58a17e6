//! Sheds load: bounds the requests under way and their bytes, and each caller's share of those.
//!
//! A share is measured against what is still free. So one caller alone can have most, and always leaves some.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opentelemetry::metrics::BoundCounter;
use snug_api::{Error, Result};
use snug_base::Settings;
use snug_queue::{CallerId, FairPermit, FairSemaphore};

use crate::connection_shedder::{ActiveRequest, ConnectionPermit};

/// A body or a reply of this size is bounded by the number of requests alone, and never shed for its bytes.
pub const SMALL_BYTES: usize = 16 << 10;

/// For bodies, and again for replies.
const MAX_BYTES: usize = 128 << 20;
/// A larger reply counts as this much, so that even the largest report fits.
const MAX_COUNTED_REPLY_BYTES: usize = 24 << 20;

/// A request that takes less memory than this to serve is not large.
const SMALL_WORK: usize = 8 << 10;
/// The most that one request counts for.
const MAX_WORK: usize = 4 << 20;
/// About sixteen batches of a thousand.
const WORK_PER_CALLER: usize = 4 * MAX_WORK;

pub struct LoadShedder {
    usage: Arc<Mutex<Usage>>,
    pub(crate) max_requests: usize,
    large_requests: FairSemaphore,
    /// For the methods that the contracts mark as heavy.
    pub(crate) heavy_calls: Arc<FairSemaphore>,
    /// Apart, so that a caller's reports do not hold up its changes.
    pub(crate) slow_calls: Arc<FairSemaphore>,
    shed: BoundCounter<u64>,
}

#[derive(Default)]
struct Usage {
    /// Of all callers together.
    all: CallerUsage,
    by_caller: HashMap<CallerId, CallerUsage>,
}

/// What one request holds, or a sum of that over a caller's requests.
#[derive(Clone, Copy, Default)]
struct CallerUsage {
    requests: usize,
    body_bytes: usize,
    reply_bytes: usize,
}

/// A request's part of the load, given back when it is dropped.
pub struct RequestPermit {
    shedder: Arc<LoadShedder>,
    caller: Option<CallerId>,
    own: CallerUsage,
    _active: Option<ActiveRequest>,
}

impl LoadShedder {
    pub fn new(settings: &Settings, listener: &'static str) -> anyhow::Result<Arc<Self>> {
        let max_requests = settings.number("SNUG_MAX_IN_FLIGHT", 6144, 1..=1_000_000)?;
        let usage = Arc::<Mutex<Usage>>::default();
        let watched = usage.clone();
        snug_telemetry::queue_depth(listener, move || lock(&watched).all.requests);
        let shed =
            snug_telemetry::counter("snug_requests_shed", "Requests refused under overload", &[("listener", listener)]);
        let large_requests = FairSemaphore::new("large requests", WORK_PER_CALLER).out_of(3 * WORK_PER_CALLER);
        let [heavy_calls, slow_calls] = [4, 8].map(|share| Arc::new(FairSemaphore::new("of your calls", share)));
        Ok(Arc::new(Self { usage, max_requests, large_requests, heavy_calls, slow_calls, shed }))
    }

    /// Admits a request whose caller is not known, while so few are under way that it does not matter.
    pub fn admit_unidentified(self: &Arc<Self>, connection: Option<&ConnectionPermit>) -> Option<RequestPermit> {
        let mut usage = lock(&self.usage);
        (usage.all.requests < self.max_requests.div_ceil(16)).then(|| self.issue(&mut usage, None, connection))
    }

    pub fn admit(self: &Arc<Self>, caller: CallerId, connection: Option<&ConnectionPermit>) -> Result<RequestPermit> {
        let mut usage = lock(&self.usage);
        let free = self.max_requests.saturating_sub(usage.all.requests);
        let share = if caller == CallerId::ANONYMOUS { free } else { 3 * free };
        if usage.of(caller).requests >= share {
            return Err(self.overloaded());
        }
        Ok(self.issue(&mut usage, Some(caller), connection))
    }

    /// Whether a request that takes about `work` bytes to serve must wait for [`Self::admit_large`].
    pub fn is_large(work: usize) -> bool {
        work > SMALL_WORK
    }

    /// Large requests need a second permit, or one caller's could fill the memory and keep every thread busy.
    pub async fn admit_large(&self, caller: CallerId, work: usize) -> Result<FairPermit> {
        self.large_requests.acquire_many(caller, work.min(MAX_WORK) as u32).await.inspect_err(|_| self.shed.add(1))
    }

    fn issue(
        self: &Arc<Self>,
        usage: &mut Usage,
        caller: Option<CallerId>,
        connection: Option<&ConnectionPermit>,
    ) -> RequestPermit {
        let own = CallerUsage { requests: 1, ..CallerUsage::default() };
        usage.replace(caller, CallerUsage::default(), own);
        RequestPermit { shedder: self.clone(), caller, own, _active: connection.map(ConnectionPermit::begin_request) }
    }

    fn overloaded(&self) -> Error {
        self.shed.add(1);
        Error::unavailable("the server is overloaded, or you have all of your share of it; try again shortly")
    }
}

impl RequestPermit {
    /// Makes room for a body of this size in all, before it is read.
    pub fn hold_body(&mut self, caller: CallerId, bytes: usize) -> Result<()> {
        self.grow(caller, CallerUsage { body_bytes: bytes, ..self.own }, |usage| usage.body_bytes)
    }

    /// Makes room for a reply. A large one replaces the body. The permit must last until it has been sent.
    pub fn hold_reply(&mut self, caller: CallerId, bytes: usize) -> Result<()> {
        let wanted = CallerUsage { body_bytes: 0, reply_bytes: bytes.min(MAX_COUNTED_REPLY_BYTES), ..self.own };
        self.grow(caller, wanted, |usage| usage.reply_bytes)
    }

    /// The caller may end up with as many `bytes` as it leaves free.
    fn grow(&mut self, caller: CallerId, wanted: CallerUsage, bytes: fn(CallerUsage) -> usize) -> Result<()> {
        if bytes(wanted) <= SMALL_BYTES {
            return Ok(());
        }
        let mut usage = lock(&self.shedder.usage);
        let added = bytes(wanted).saturating_sub(bytes(self.own));
        if bytes(usage.of(caller)) + bytes(usage.all) + 2 * added > MAX_BYTES {
            return Err(self.shedder.overloaded());
        }
        usage.replace(self.caller, self.own, CallerUsage::default());
        usage.replace(Some(caller), CallerUsage::default(), wanted);
        self.caller = Some(caller);
        self.own = wanted;
        Ok(())
    }
}

impl Drop for RequestPermit {
    fn drop(&mut self) {
        lock(&self.shedder.usage).replace(self.caller, self.own, CallerUsage::default());
    }
}

impl Usage {
    fn of(&self, caller: CallerId) -> CallerUsage {
        self.by_caller.get(&caller).copied().unwrap_or_default()
    }

    fn replace(&mut self, caller: Option<CallerId>, old: CallerUsage, new: CallerUsage) {
        self.all.replace(old, new);
        let Some(caller) = caller else { return };
        let own = self.by_caller.entry(caller).or_default();
        own.replace(old, new);
        if own.requests == 0 {
            self.by_caller.remove(&caller);
        }
    }
}

impl CallerUsage {
    fn replace(&mut self, old: Self, new: Self) {
        self.requests = self.requests - old.requests + new.requests;
        self.body_bytes = self.body_bytes - old.body_bytes + new.body_bytes;
        self.reply_bytes = self.reply_bytes - old.reply_bytes + new.reply_bytes;
    }
}

fn lock(usage: &Mutex<Usage>) -> MutexGuard<'_, Usage> {
    usage.lock().unwrap_or_else(PoisonError::into_inner)
}
