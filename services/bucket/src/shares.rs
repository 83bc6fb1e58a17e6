//! How much of one store, or of one primary, each owner may take: some multiple of what it leaves free.
//!
//! So the owner that holds most is refused first, and however many take their share, some room is left. Amounts are entries
//! in this process, and bytes on Redis.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use snug_api::Error;
use snug_queue::CallerId;

/// An owner that is alone stops at four fifths of the store.
const SUBJECTS_FACTOR: i64 = 4;
/// At two thirds. They are counted apart, so that neither crowds out the other.
const RECEIPTS_FACTOR: i64 = 2;
/// This stops the subjects that an owner has, so it comes last.
const GROWTH_FACTOR: i64 = 16;

/// Below this, no owner can have its share, so no one need find out who holds what.
pub(crate) fn is_half_full(used: i64, cap: i64) -> bool {
    used >= cap / 2
}

/// `store` names it, and says how to get more.
pub(crate) fn refusal(store: &str) -> Error {
    Error::unavailable(format!("this needs more room, and your plans hold their share of {store}"))
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct OwnerUsage {
    /// Limits, and on Redis a plan's counters and activity.
    pub subjects: i64,
    /// Pins, memos and markers, whose number follows calls.
    pub receipts: i64,
}

/// What an owner may add.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Allowance {
    pub subjects: bool,
    pub receipts: bool,
    /// Entries in a log that it has, and activity.
    pub growth: bool,
}

#[derive(Default)]
pub(crate) struct StoreUsage {
    pub free: i64,
    pub held: HashMap<CallerId, OwnerUsage>,
}

/// The last measurement, and what this process has added since.
#[derive(Default)]
pub(crate) struct Shares(Mutex<State>);

#[derive(Default)]
struct State {
    /// `None` if the store has no cap that is known.
    usage: Option<StoreUsage>,
    /// What the measurement under way may miss.
    recent: StoreUsage,
}

impl OwnerUsage {
    pub const RECEIPT: Self = Self { subjects: 0, receipts: 1 };

    pub fn total(self) -> i64 {
        self.subjects + self.receipts
    }
}

impl std::ops::AddAssign for OwnerUsage {
    fn add_assign(&mut self, more: Self) {
        self.subjects += more.subjects;
        self.receipts += more.receipts;
    }
}

impl Allowance {
    pub const ALL: Self = Self { subjects: true, receipts: true, growth: true };

    pub fn of(held: OwnerUsage, free: i64) -> Self {
        // Whoever holds nothing is left to the store's own cap, which may have been raised since the measurement.
        let within = |amount: i64, factor: i64| amount == 0 || amount / factor < free;
        Self {
            subjects: within(held.subjects, SUBJECTS_FACTOR),
            receipts: within(held.receipts, RECEIPTS_FACTOR),
            growth: within(held.subjects, GROWTH_FACTOR),
        }
    }

    pub fn covers(self, wanted: OwnerUsage) -> bool {
        (self.subjects || wanted.subjects == 0) && (self.receipts || wanted.receipts == 0)
    }
}

impl StoreUsage {
    fn add(&mut self, owner: CallerId, added: OwnerUsage) {
        self.free -= added.total();
        *self.held.entry(owner).or_default() += added;
    }
}

impl Shares {
    /// `None` if the store has no cap.
    pub fn allowance(&self, owner: CallerId) -> Option<Allowance> {
        let state = self.state();
        let StoreUsage { free, held } = state.usage.as_ref()?;
        Some(Allowance::of(held.get(&owner).copied().unwrap_or_default(), *free))
    }

    pub fn add(&self, owner: CallerId, added: OwnerUsage) {
        let State { usage, recent } = &mut *self.state();
        if let Some(usage) = usage {
            usage.add(owner, added);
            recent.add(owner, added);
        }
    }

    pub fn begin_measuring(&self) {
        self.state().recent = StoreUsage::default();
    }

    pub fn end_measuring(&self, mut found: Option<StoreUsage>) {
        let mut state = self.state();
        if let Some(found) = &mut found {
            state.recent.held.iter().for_each(|(&owner, &added)| found.add(owner, added));
        }
        state.usage = found;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
