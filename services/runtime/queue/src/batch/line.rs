//! Start-time fair queueing: each party's items keep their order, and parties advance by equal weights.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use crate::Party;

pub(super) struct Line<T> {
    items: BTreeMap<Place, Waiting<T>>,
    /// Where a party that is not waiting starts. It always moves on, so newcomers cannot keep the others waiting.
    front: u64,
    /// Where the last item ends of each party that is waiting.
    ends: HashMap<Party, u64>,
    arrivals: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    start: u64,
    arrival: u64,
}

struct Waiting<T> {
    item: T,
    party: Party,
    end: u64,
}

impl<T> Line<T> {
    pub fn new() -> Self {
        Self { items: BTreeMap::new(), front: 0, ends: HashMap::new(), arrivals: 0 }
    }

    /// How far the party's items reach beyond the front.
    pub fn backlog(&self, party: Party) -> usize {
        self.ends.get(&party).map_or(0, |end| end.saturating_sub(self.front) as usize)
    }

    pub fn push(&mut self, party: Party, weight: usize, item: T) {
        let end = self.ends.entry(party).or_insert(self.front);
        let start = *end;
        *end += weight.max(1) as u64;
        self.arrivals += 1;
        self.items.insert(Place { start, arrival: self.arrivals }, Waiting { item, party, end: *end });
    }

    pub fn pop(&mut self) -> Option<T> {
        let (place, Waiting { item, party, end }) = self.items.pop_first()?;
        self.front = place.start.max(self.front + 1);
        if let Entry::Occupied(last) = self.ends.entry(party)
            && *last.get() == end
        {
            last.remove();
        }
        Some(item)
    }
}
