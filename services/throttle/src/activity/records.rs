//! A plan's activity as it is stored: a record for each hour, and one for each minute that had denials.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use snug_api::{Error, Result};
use snug_base::time::{Micros, SECOND};
use snug_bucket::{Key, Space, Store};
use snug_queue::CallerId;

use super::ranking::Ranking;

pub const MAX_MINUTES: u32 = 1440;
/// From a record's last write.
const KEEP: Duration = Duration::from_mins(MAX_MINUTES as u64 + 2);
const MINUTE: Micros = 60 * SECOND;
/// The first byte of a record. Postcard follows, so a change to these types needs a new one.
const FORMAT: u8 = 1;

/// Counted from 1970.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Minute(i64);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    pub allowed: u64,
    pub denied: u64,
}

/// The checks of an hour, or of any other time.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub series: BTreeMap<Minute, Totals>,
    pub allowed: Ranking<String>,
    pub denied: Ranking<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Denial {
    pub subject: Fingerprint,
    pub limit: String,
}

/// Stands for a subject where it is only looked up, so that its length takes no room.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint([u8; 8]);

/// What is stored for a time, and added to by every replica.
pub trait Record: Default + Serialize + DeserializeOwned {
    fn key(space: Space, minute: Minute) -> Key;

    fn merge(&mut self, other: &Self);
}

impl Minute {
    pub fn of(time: Micros) -> Self {
        Self(time.div_euclid(MINUTE))
    }

    pub fn plus(self, minutes: i64) -> Self {
        Self(self.0 + minutes)
    }

    pub fn start(self) -> Micros {
        self.0 * MINUTE
    }

    /// The first minute of each hour, from its own up to that of `last`.
    pub fn hours_until(self, last: Self) -> impl Iterator<Item = Self> {
        (self.hour()..=last.hour()).map(|hour| Self(hour * 60))
    }

    fn hour(self) -> i64 {
        self.0.div_euclid(60)
    }
}

impl Fingerprint {
    pub fn of(subject: &str) -> Self {
        let digest = Sha256::digest(subject);
        Self(std::array::from_fn(|index| digest[index]))
    }
}

impl Record for Summary {
    fn key(space: Space, minute: Minute) -> Key {
        Key::record(space, &format!("h{}", minute.hour()))
    }

    fn merge(&mut self, other: &Self) {
        for (&minute, added) in &other.series {
            let totals = self.series.entry(minute).or_default();
            totals.allowed += added.allowed;
            totals.denied += added.denied;
        }
        self.allowed.merge(&other.allowed);
        self.denied.merge(&other.denied);
    }
}

impl Record for Ranking<Denial> {
    fn key(space: Space, Minute(minute): Minute) -> Key {
        Key::record(space, &format!("d{minute}"))
    }

    fn merge(&mut self, other: &Self) {
        Ranking::merge(self, other);
    }
}

pub async fn read<R: Record>(store: &Store, space: Space, minute: Minute) -> Result<R> {
    decode(store.record(&R::key(space, minute)).await?.as_deref())
}

pub async fn add<R: Record>(store: &Store, owner: CallerId, space: Space, minute: Minute, added: &R) -> Result<()> {
    let change = |stored: Option<&[u8]>| {
        let mut record: R = decode(stored)?;
        record.merge(added);
        postcard::to_extend(&record, vec![FORMAT]).map_err(Error::internal)
    };
    store.revise(owner, R::key(space, minute), KEEP, change).await
}

fn decode<R: Record>(stored: Option<&[u8]>) -> Result<R> {
    match stored {
        None => Ok(R::default()),
        Some([FORMAT, rest @ ..]) => postcard::from_bytes(rest).map_err(Error::internal),
        Some(_) => Err(Error::unavailable("a newer release stored this plan's activity")),
    }
}
