//! The algorithms. Each has a twin in Lua beside it, and a property test holds the two to the same answers.

mod algorithm;
mod fixed_window;
mod sliding_window;
mod token_bucket;

use serde::{Deserialize, Serialize};
use snug_base::time::Micros;

pub(crate) use self::algorithm::Algorithm;
use self::fixed_window::FixedWindow;
pub(crate) use self::sliding_window::MAX_ENTRIES;
use self::sliding_window::SlidingWindow;
pub(crate) use self::token_bucket::Level;
use crate::Rule;

/// A Lua table, `KINDS`, of functions that each make one algorithm. Redis runs the whole of a script for each call, so
/// an algorithm that a call does not use costs it almost nothing.
pub(crate) const LUA: &str = concat!(
    "local KINDS = { function(...)\n",
    include_str!("token_bucket.lua"),
    "end, function(...)\n",
    include_str!("fixed_window.lua"),
    "end, function(...)\n",
    include_str!("sliding_window.lua"),
    "end }\n",
);

/// An algorithm's place in `KINDS`.
pub(crate) fn number(rule: &Rule) -> u8 {
    match rule {
        Rule::TokenBucket { .. } => 1,
        Rule::FixedWindow { .. } => 2,
        Rule::SlidingWindow(_) | Rule::Concurrency(_) => 3,
    }
}

/// What a limit holds. Most are buckets, so the others are boxed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum State {
    TokenBucket(Level),
    FixedWindow(Box<FixedWindow>),
    SlidingWindow(Box<SlidingWindow>),
}

impl State {
    /// What `stored` has come to by `now`.
    pub fn read(stored: Option<&Self>, rule: &Rule, now: Micros) -> Self {
        match (*rule, stored) {
            (Rule::TokenBucket { policy, burst }, Some(Self::TokenBucket(level))) => {
                Self::TokenBucket(level.read(policy, burst, now))
            }
            (Rule::FixedWindow { policy, calendar }, Some(Self::FixedWindow(window))) => {
                Self::FixedWindow(window.read(policy, calendar, now).into())
            }
            (Rule::SlidingWindow(limits) | Rule::Concurrency(limits), Some(Self::SlidingWindow(window))) => {
                Self::SlidingWindow(window.read(limits, now).into())
            }
            (Rule::TokenBucket { policy, burst }, _) => Self::TokenBucket(Level::full(policy, burst, now)),
            (Rule::FixedWindow { policy, calendar }, _) => {
                Self::FixedWindow(FixedWindow::empty(policy, calendar, now).into())
            }
            (Rule::SlidingWindow(limits) | Rule::Concurrency(limits), _) => {
                Self::SlidingWindow(SlidingWindow::empty(limits, now).into())
            }
        }
    }

    /// Whether even a look must store it. A bucket's new limits must be, or a second change would make it as if they had
    /// never held.
    pub fn must_replace(&self, stored: &Self) -> bool {
        matches!((self, stored), (Self::TokenBucket(new), Self::TokenBucket(old)) if !new.has_terms_of(old))
    }

    pub fn algorithm(&self) -> &dyn Algorithm {
        match self {
            Self::TokenBucket(level) => level,
            Self::FixedWindow(window) => &**window,
            Self::SlidingWindow(window) => &**window,
        }
    }

    pub fn algorithm_mut(&mut self) -> &mut dyn Algorithm {
        match self {
            Self::TokenBucket(level) => level,
            Self::FixedWindow(window) => &mut **window,
            Self::SlidingWindow(window) => &mut **window,
        }
    }
}
