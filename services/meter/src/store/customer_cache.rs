//! Which customers are suspended, and what each subscriber is on. Each is read once for each of its revisions.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Connection;
use snug_standings::Publisher;

use super::tables::profiles;
use crate::billing::{Profile, Timeline};
use crate::ledger::WorkingSet;
use crate::values::names::{Customer, UserId};

const MAX_BYTES: u64 = 256 << 20;

pub struct CustomerCache {
    entries: moka::sync::Cache<Customer, Arc<Entry>>,
    /// Some customer has a revision. Until then a read that takes no lock has nothing to ask.
    has_any: AtomicBool,
}

/// All the users that share a hash.
struct Entry {
    revision: Micros,
    packages_version: Micros,
    users: Vec<Known>,
}

struct Known {
    user: UserId,
    suspended: bool,
    timeline: Option<Arc<Timeline>>,
}

impl Default for CustomerCache {
    fn default() -> Self {
        let bytes = |known: &Known| 500 + 150 * known.timeline.as_ref().map_or(0, |timeline| timeline.size());
        let weight =
            move |_: &Customer, entry: &Arc<Entry>| (200 + entry.users.iter().map(bytes).sum::<usize>()) as u32;
        let entries = moka::sync::Cache::builder().max_capacity(MAX_BYTES).weigher(weight).build();
        Self { entries, has_any: AtomicBool::new(false) }
    }
}

impl CustomerCache {
    pub fn has_any(&self) -> bool {
        self.has_any.load(Ordering::Relaxed)
    }

    pub fn note_one(&self) {
        self.has_any.store(true, Ordering::Relaxed);
    }

    /// Learns of one that another replica has written.
    pub async fn look_for_any(&self, on: &impl Connection) -> Result<()> {
        if !self.has_any() && Publisher::has_customers(on).await? {
            self.note_one();
        }
        Ok(())
    }

    /// Gives a working set what it needs of the customers that have these revisions.
    pub async fn load(
        &self,
        on: &impl Connection,
        revisions: &HashMap<Customer, Micros>,
        set: &mut WorkingSet,
    ) -> Result<()> {
        let packages = set.catalog.packages.clone();
        let mut take = |entry: &Entry| {
            for Known { user, suspended, timeline } in &entry.users {
                set.suspended.extend(suspended.then(|| user.clone()));
                set.own_prices.timelines.extend(timeline.clone().map(|timeline| (user.clone(), timeline)));
            }
        };
        let mut unknown = Vec::new();
        for (&customer, &revision) in revisions {
            match self.entries.get(&customer) {
                Some(entry) if (entry.revision, entry.packages_version) == (revision, packages.version) => take(&entry),
                _ => unknown.push(customer),
            }
        }
        let known = |Profile { user, suspended, subscriber, .. }| Known {
            user,
            suspended,
            timeline: subscriber.map(|it| it.timeline),
        };
        for (rows, customer) in profiles::of_customers(on, &unknown).await?.into_iter().zip(unknown) {
            let users = rows.into_iter().map(|row| row.profile(&packages).map(known)).collect::<Result<_>>()?;
            let entry = Entry { revision: revisions[&customer], packages_version: packages.version, users };
            take(&entry);
            self.entries.insert(customer, Arc::new(entry));
        }
        Ok(())
    }
}
