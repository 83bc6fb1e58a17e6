//! Names of what is stored: `snug:{<stripe>}:<space>:<kind><parts>`.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use crate::Rule;

/// One of 256 hash tags. Keys with the same stripe share a cluster slot, so one script can decide them together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stripe(pub(crate) u8);

impl Stripe {
    pub(crate) const COUNT: usize = 256;

    pub fn of(parts: &[&str]) -> Self {
        let hash = snug_base::stable_hash(parts.iter().map(|part| part.as_bytes()));
        Self(hash.to_le_bytes().into_iter().fold(0, |folded, byte| folded ^ byte))
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..=u8::MAX).map(Self)
    }

    /// As it stands between the braces of a key.
    pub(crate) fn tag(self) -> [u8; 2] {
        [self.0 >> 4, self.0 & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// A family of keys that are counted and deleted together, such as one plan's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Space(pub i64);

impl Space {
    pub fn random() -> Self {
        Self(rand::random())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(String);

/// Whose share a key counts against.
pub(crate) enum Ownership<'a> {
    Owner(&'a str),
    /// Whoever owns this.
    Space(Space),
}

const SPACE_AT: std::ops::Range<usize> = 10..26;
const KIND_AT: usize = 27;

impl Key {
    pub(crate) const PREFIX: &str = "snug:";
    pub(crate) const PATTERN: &str = "snug:{??}:*";

    pub fn bucket(stripe: Stripe, space: Space, who: &str, what: &str) -> Self {
        // The length keeps the two parts from running into each other.
        Self::new(stripe, space, format_args!("b{}:{who}{what}", who.len()))
    }

    /// One of several limits on the same thing. A rule of another algorithm, or a window of another length, has another.
    pub fn limit(stripe: Stripe, space: Space, who: &str, what: &str, name: &str, rule: &Rule) -> Self {
        let (kind, length) = match rule {
            Rule::TokenBucket { .. } => ('t', 0),
            Rule::FixedWindow { policy, .. } => ('f', policy.limits.window),
            Rule::SlidingWindow(limits) => ('s', limits.window),
            Rule::Concurrency(_) => ('k', 0),
        };
        Self::new(stripe, space, format_args!("{kind}{}:{who}{}:{what}{length}:{name}", who.len(), what.len()))
    }

    /// Where a marker is kept, or a memo of [bare buckets](crate::MemoFormat::Buckets).
    pub(crate) fn memo(stripe: Stripe, space: Space, id: u128) -> Self {
        Self::new(stripe, space, format_args!("m{id:032x}"))
    }

    /// Where the outcome of an operation that runs [`Once`](crate::Once) is kept.
    pub(crate) fn memo_of_records(stripe: Stripe, space: Space, id: u128) -> Self {
        Self::new(stripe, space, format_args!("n{id:032x}"))
    }

    /// Where a [record](crate::Store::revise) is kept.
    pub fn record(space: Space, name: &str) -> Self {
        Self::new(Stripe::of(&[&space.0.to_string(), name]), space, format_args!("r{name}"))
    }

    /// Where a value is [pinned](crate::Store::pin). `who` is its owner in a space that owners share, and otherwise empty.
    pub fn pin(space: Space, who: &str, what: &str) -> Self {
        Self::new(Stripe::of(&[who, what]), space, format_args!("p{}:{who}{what}", who.len()))
    }

    pub(crate) fn counters(stripe: Stripe, space: Space) -> Self {
        Self::new(stripe, space, format_args!("c"))
    }

    fn new(stripe: Stripe, space: Space, rest: fmt::Arguments<'_>) -> Self {
        let mut key = String::with_capacity(64);
        write!(key, "snug:{{{:02x}}}:{:016x}:{rest}", stripe.0, space.0).expect("a string takes any text");
        Self(key)
    }

    /// Wraps a name that the store gave back.
    pub(crate) fn found(name: String) -> Self {
        Self(name)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn stripe(&self) -> Stripe {
        Stripe(self.0.get(6..8).and_then(|hex| u8::from_str_radix(hex, 16).ok()).unwrap_or_default())
    }

    pub(crate) fn space(&self) -> Option<Space> {
        Some(Space(u64::from_str_radix(self.0.get(SPACE_AT)?, 16).ok()?.cast_signed()))
    }

    /// Whose bucket this is, if it is one.
    pub(crate) fn bucket_subject(&self) -> Option<&str> {
        self.who(&['b', 't'])
    }

    pub(crate) fn ownership(&self) -> Option<Ownership<'_>> {
        match self.who(&['p']) {
            None | Some("") => self.space().map(Ownership::Space),
            Some(owner) => Some(Ownership::Owner(owner)),
        }
    }

    /// Whether it is a pin, a memo or a marker.
    pub(crate) fn is_receipt(&self) -> bool {
        self.0.get(KIND_AT..).is_some_and(|rest| rest.starts_with(['p', 'm', 'n']))
    }

    fn who(&self, kinds: &[char]) -> Option<&str> {
        let (length, parts) = self.0.get(KIND_AT..)?.strip_prefix(kinds)?.split_once(':')?;
        parts.get(..length.parse().ok()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_layout_is_fixed() {
        let key = Key::bucket(Stripe::of(&["alice", "user:1"]), Space(-2), "user:1", "go");
        assert_eq!(key.as_str(), "snug:{d7}:fffffffffffffffe:b6:user:1go");
        assert_eq!(key.stripe().tag(), *b"d7");
        assert_eq!((key.stripe(), key.space(), key.bucket_subject()), (Stripe(0xd7), Some(Space(-2)), Some("user:1")));
    }

    #[test]
    fn a_named_limits_layout_is_fixed_and_only_a_bucket_gives_its_subject() {
        let limits = crate::Limits { max: 5, window: 60 };
        let key = |rule| Key::limit(Stripe(1), Space(2), "user:1", "go", "rpm", &rule);
        let window = key(Rule::SlidingWindow(limits));
        assert_eq!(
            (window.as_str(), window.bucket_subject()),
            ("snug:{01}:0000000000000002:s6:user:12:go60:rpm", None)
        );
        assert_eq!(key(Rule::bucket(crate::Policy { limits, since: 0 })).bucket_subject(), Some("user:1"));
    }

    #[test]
    fn parts_cannot_run_into_each_other() {
        let key = |who, what| Key::bucket(Stripe(0), Space(0), who, what);
        assert_ne!(key("ab", "c"), key("a", "bc"));
    }

    #[test]
    fn similar_subjects_spread_evenly() {
        let mut counts = [0; Stripe::COUNT];
        (0..25_600).for_each(|n| counts[Stripe::of(&["alice", &format!("user:{n}")]).index()] += 1);
        assert!(counts.iter().all(|count| (50..150).contains(count)), "{counts:?}");
    }
}
