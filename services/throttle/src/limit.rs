//! A plan's limits, and the rules for what they may hold.

use std::sync::Arc;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use snug_api::{Error, Result, text, zone};
use snug_base::time::{Clock, DAY_SECONDS, Micros};
use snug_bucket::{Calendar, Key, Limits, Policy, Rule, Space, Stripe};
use snug_proto::throttle::{self as proto, Algorithm, Counts};

use crate::subject::Target;

const DEFAULT_NAME: &str = "default";
const MAX_NAME_BYTES: usize = 64;
const MAX_EXTRA_LIMITS: usize = 4;

/// One limit. What its owner left out stays out, so that it reads back as it was written.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    #[serde(flatten)]
    pub rate: Limits,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    algorithm: Option<Algorithm>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    burst: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "jiff::fmt::serde::tz::optional")]
    zone: Option<TimeZone>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    counts: Option<Counts>,
}

/// The limits that hold together for a subject. There is at least one, and each has a name of its own.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LimitSet(Arc<[Limit]>);

impl Limit {
    fn new(message: proto::Limits) -> Result<Self> {
        let burst = |burst| text::number("burst", burst, 1..=Limits::MAX_REQUESTS);
        let limit = Self {
            rate: Limits::new(message.max_requests, message.window_seconds)?,
            name: Some(message.name).filter(|name| !name.is_empty()),
            algorithm: text::optional_choice("algorithm", message.algorithm)?,
            burst: message.burst.map(burst).transpose()?,
            zone: (!message.timezone.is_empty()).then(|| zone::named(&message.timezone)).transpose()?,
            counts: text::optional_choice("counts", message.counts)?,
        };
        text::name("name", limit.name(), MAX_NAME_BYTES)?;
        limit.conflict().map_or(Ok(limit), |why| Err(Error::invalid(why)))
    }

    /// Why it cannot work, if it cannot.
    fn conflict(&self) -> Option<&'static str> {
        let algorithm = self.algorithm();
        let keeps_entries = matches!(algorithm, Algorithm::SlidingWindow | Algorithm::Concurrency);
        Some(if !self.name().is_ascii() {
            "name must be ASCII, since headers carry it"
        } else if self.burst.is_some() && algorithm != Algorithm::TokenBucket {
            "burst is only for the algorithm token_bucket"
        } else if self.zone.is_some() && algorithm != Algorithm::FixedWindow {
            "timezone is only for the algorithm fixed_window, with window_seconds 86400"
        } else if self.zone.is_some() && self.rate.window_seconds() != DAY_SECONDS {
            "timezone needs window_seconds 86400, since the window is then that zone's day"
        } else if keeps_entries && self.rate.max_requests() > Limits::MAX_ENTRIES {
            "max_requests is at most 1000 for sliding_window and concurrency, which keep an entry for each call"
        } else if self.is_slots() && self.counts == Some(Counts::Cost) {
            "counts cannot be cost, since the algorithm concurrency always counts calls"
        } else {
            return None;
        })
    }

    /// A token bucket with no name and no burst.
    pub fn plain(rate: Limits) -> Self {
        Self { rate, name: None, algorithm: None, burst: None, zone: None, counts: None }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(DEFAULT_NAME)
    }

    fn algorithm(&self) -> Algorithm {
        self.algorithm.unwrap_or(Algorithm::TokenBucket)
    }

    pub fn is_bucket(&self) -> bool {
        self.algorithm() == Algorithm::TokenBucket
    }

    pub fn is_slots(&self) -> bool {
        self.algorithm() == Algorithm::Concurrency
    }

    pub fn counts_cost(&self) -> bool {
        !self.is_slots() && self.counts != Some(Counts::Calls)
    }

    /// What a check of this cost comes to here.
    pub fn measure(&self, cost: u32) -> u32 {
        if self.counts_cost() { cost } else { cost.min(1) }
    }

    fn capacity(&self) -> u32 {
        self.burst.unwrap_or(self.rate.max_requests())
    }

    /// `since` is when it came into force.
    pub fn rule(&self, since: Micros, clock: &Clock) -> Rule {
        let limits = self.rate;
        let policy = Policy { limits, since };
        match self.algorithm() {
            Algorithm::TokenBucket | Algorithm::Unspecified => Rule::TokenBucket { policy, burst: self.capacity() },
            Algorithm::FixedWindow => {
                let calendar = self.zone.as_ref().map_or(Calendar::EPOCH, |zone| Calendar::days(zone, clock.now()));
                Rule::FixedWindow { policy, calendar }
            }
            Algorithm::SlidingWindow => Rule::SlidingWindow(limits),
            Algorithm::Concurrency => Rule::Concurrency(limits),
        }
    }

    /// Whatever starts a limit afresh is part of its key.
    pub fn key(&self, stripe: Stripe, space: Space, Target { subject, action }: &Target, rule: &Rule) -> Key {
        if self.is_bucket() && self.name() == DEFAULT_NAME {
            return Key::bucket(stripe, space, subject, action);
        }
        let unit = if self.is_bucket() || self.counts_cost() { ":" } else { "calls:" };
        Key::limit(stripe, space, subject, action, &[unit, self.name()].concat(), rule)
    }
}

impl From<&Limit> for proto::Limits {
    fn from(limit: &Limit) -> Self {
        Self {
            max_requests: limit.rate.max_requests().into(),
            window_seconds: limit.rate.window_seconds().into(),
            name: limit.name.clone().unwrap_or_default(),
            algorithm: limit.algorithm.unwrap_or_default().into(),
            burst: limit.burst.map(i64::from),
            timezone: limit.zone.as_ref().and_then(TimeZone::iana_name).unwrap_or_default().to_owned(),
            counts: limit.counts.unwrap_or_default().into(),
        }
    }
}

impl LimitSet {
    pub fn new(first: Option<proto::Limits>, extra: Vec<proto::Limits>) -> Result<Self> {
        let first = first.ok_or_else(|| Error::invalid("limits is required, with max_requests and window_seconds"))?;
        text::count("extra_limits", extra.len(), MAX_EXTRA_LIMITS)?;
        let mut limits = vec![Limit::new(first).map_err(|error| error.within("limits"))?];
        for (index, message) in extra.into_iter().enumerate() {
            let checked = Limit::new(message).and_then(|limit| match &limit.name {
                None => Err(Error::invalid("name is required")),
                Some(name) if limits.iter().any(|other| other.name() == name) => {
                    Err(Error::invalid(format!("another limit has the name {name:?}")))
                }
                Some(_) => Ok(limit),
            });
            limits.push(checked.map_err(|error| error.within(format_args!("extra_limits[{index}]")))?);
        }
        Ok(Self(limits.into()))
    }

    pub fn of(first: Limit, extra: &[Limit]) -> Self {
        Self([first].into_iter().chain(extra.iter().cloned()).collect())
    }

    pub fn all(&self) -> &[Limit] {
        &self.0
    }

    pub fn first(&self) -> &Limit {
        &self.0[0]
    }

    pub fn extra(&self) -> &[Limit] {
        &self.0[1..]
    }

    /// How long buckets must now be kept, if one fills more slowly than it did `before`.
    pub fn slower_than(&self, before: &Self) -> Option<u32> {
        let filling = |limit: &Limit| limit.rate.seconds_to_regain(limit.capacity());
        let was_faster =
            |new: &&Limit| before.buckets().any(|old| old.name() == new.name() && filling(old) < filling(new));
        self.buckets().filter(was_faster).map(filling).max()
    }

    fn buckets(&self) -> impl Iterator<Item = &Limit> {
        self.0.iter().filter(|limit| limit.is_bucket())
    }
}

impl From<&LimitSet> for proto::Tier {
    fn from(set: &LimitSet) -> Self {
        Self { limits: Some(set.first().into()), extra_limits: set.extra().iter().map(Into::into).collect() }
    }
}
