//! Ties an idempotency key to the first request that came with it, and to a random attempt id.
//!
//! A key and its limits are in different cluster slots, so this is a step of its own. Both steps can be repeated by anyone,
//! so there is no "in progress" state to get stuck in.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use snug_api::{Error, Result};
use snug_base::time::{Micros, SECOND};
use snug_bucket::{Key, MemoFormat, Once, Space, Stripe};
use snug_queue::CallerId;

use crate::limit::{Limit, LimitSet};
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
    /// One for each check. Formats 1 and 2 stored none for checks of plain buckets.
    terms: Vec<Terms>,
    keep: Micros,
}

/// Follows the part of a pin that is in postcard, and so cannot grow.
#[derive(Serialize, Deserialize)]
struct Addition {
    terms: Vec<Terms>,
}

impl Throttle {
    pub async fn pin<Asks: Serialize + DeserializeOwned>(
        &self,
        owner: CallerId,
        key: Key,
        asks: Asks,
        terms: Vec<Terms>,
    ) -> Result<Pinned<Asks>> {
        let ttl = self.config.idempotency_ttl;
        let keep = ttl.as_micros() as Micros + DECISION_GRACE;
        let (id, addition) = (rand::random::<u128>(), Addition { terms });
        let mut ours = postcard::to_stdvec(&(Some(id), &asks)).map_err(Error::internal)?;
        ours.extend(versioned::write(&addition)?.into_bytes());
        let Some(first) = self.buckets.pin(owner, key, &ours, ttl).await? else {
            return Ok(Pinned { asks, attempt: Attempt { id, terms: addition.terms, keep } });
        };
        let ((id, asks), rest): ((Option<u128>, Asks), _) =
            postcard::take_from_bytes(&first).map_err(Error::internal)?;
        let attempt = Attempt {
            id: id.ok_or_else(|| Error::internal("a pin has no attempt id"))?,
            terms: if rest.is_empty() { Vec::new() } else { versioned::read::<Addition>(rest)?.terms },
            keep,
        };
        Ok(Pinned { asks, attempt })
    }
}

impl Attempt {
    /// The check at this place among those that were pinned.
    pub fn check(&self, place: usize, plan: &Plan, ask: Ask) -> Check {
        let terms = self.terms.get(place).cloned().unwrap_or_else(|| {
            // Its memo has one bucket for each check, whatever the plan has become.
            let terms = plan.terms(&ask.target.subject, &Default::default());
            Terms { limits: LimitSet::of(Limit::plain(terms.limits.first().rate), &[]), ..terms }
        });
        Check { ask, terms }
    }

    pub fn once(&self, stripe: Stripe, space: Space) -> Once {
        let format = if self.terms.is_empty() { MemoFormat::Buckets } else { MemoFormat::Records };
        Once::memo(stripe, space, self.id, format, self.keep)
    }
}
