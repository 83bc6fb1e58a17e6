//! Start-time fair queueing: each caller's items keep their order, and callers advance by equal weights.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use crate::CallerId;

pub(super) struct FairQueue<T> {
    items: BTreeMap<Position, Waiting<T>>,
    /// Where a caller that is not waiting starts. It always moves on, so newcomers cannot keep the others waiting.
    virtual_time: u64,
    /// Where the last item ends of each caller that is waiting.
    ends: HashMap<CallerId, u64>,
    arrivals: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    start: u64,
    arrival: u64,
}

struct Waiting<T> {
    item: T,
    caller: CallerId,
    end: u64,
}

impl<T> FairQueue<T> {
    pub fn new() -> Self {
        Self { items: BTreeMap::new(), virtual_time: 0, ends: HashMap::new(), arrivals: 0 }
    }

    /// How far the caller's items reach beyond the virtual time.
    pub fn backlog(&self, caller: CallerId) -> usize {
        self.ends.get(&caller).map_or(0, |end| end.saturating_sub(self.virtual_time) as usize)
    }

    pub fn push(&mut self, caller: CallerId, weight: usize, item: T) {
        let end = self.ends.entry(caller).or_insert(self.virtual_time);
        let start = *end;
        *end += weight.max(1) as u64;
        self.arrivals += 1;
        self.items.insert(Position { start, arrival: self.arrivals }, Waiting { item, caller, end: *end });
    }

    pub fn pop(&mut self) -> Option<T> {
        let (position, Waiting { item, caller, end }) = self.items.pop_first()?;
        self.virtual_time = position.start.max(self.virtual_time + 1);
        if let Entry::Occupied(last) = self.ends.entry(caller)
            && *last.get() == end
        {
            last.remove();
        }
        Some(item)
    }
}
