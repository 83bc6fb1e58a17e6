//! Ties an idempotency key to the first request that came with it, and to a random attempt id.
//!
//! A key and its limits are in different cluster slots, so this is a step of its own. Both steps can be repeated by anyone,
//! so there is no "in progress" state to get stuck in.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use snug_bucket::{Key, MemoFormat, Once, Space, Stripe};
use snug_runtime::time::{Micros, SECOND};
use snug_runtime::{Error, Result};

use crate::plan::Plan;
use crate::terms::{Ask, Check, Terms};
use crate::throttle::Throttle;
use crate::versioned;

/// A decision outlives its pin, so that whoever has read the pin still finds it.
const DECISION_GRACE: Micros = 10 * SECOND;

/// What the first request with a key asked.
pub struct Pinned<Asks> {
    pub asks: Asks,
    pub attempt: Attempt,
}

pub struct Attempt {
    id: u128,
    /// One for each check. There are none if all are plain, and release 0.1.0 can then replay it too.
    terms: Vec<Terms>,
    keep: Micros,
}

/// Follows the part of a pin that release 0.1.0 reads.
#[derive(Serialize, Deserialize)]
struct Addition {
    terms: Vec<Terms>,
}

impl Throttle {
    pub async fn pin<Asks: Serialize + DeserializeOwned>(
        &self,
        key: Key,
        asks: Asks,
        terms: Vec<Terms>,
    ) -> Result<Pinned<Asks>> {
        let ttl = self.config.idempotency_ttl;
        let mut ours = postcard::to_stdvec(&(Some(rand::random::<u128>()), asks)).map_err(Error::internal)?;
        if !terms.iter().all(Terms::is_plain) {
            ours.extend(versioned::write(&Addition { terms })?.into_bytes());
        }
        let first = self.buckets.pin(key, &ours, ttl).await?.unwrap_or(ours);
        let ((id, asks), rest): ((Option<u128>, Asks), _) =
            postcard::take_from_bytes(&first).map_err(Error::internal)?;
        let attempt = Attempt {
            id: id.ok_or_else(|| Error::internal("a pin has no attempt id"))?,
            terms: if rest.is_empty() { Vec::new() } else { versioned::read::<Addition>(rest)?.terms },
            keep: ttl.as_micros() as Micros + DECISION_GRACE,
        };
        Ok(Pinned { asks, attempt })
    }
}

impl Attempt {
    /// The check at this place among those that were pinned.
    pub fn check(&self, place: usize, plan: &Plan, ask: Ask) -> Check {
        let terms = self.terms.get(place).cloned().unwrap_or_else(|| plan.terms(&ask.target.subject).made_plain());
        Check { ask, terms }
    }

    pub fn once(&self, stripe: Stripe, space: Space) -> Once {
        let format = if self.terms.is_empty() { MemoFormat::Buckets } else { MemoFormat::Records };
        Once::memo(stripe, space, self.id, format, self.keep)
    }
}
