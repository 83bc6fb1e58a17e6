//! Where a list and Snug's rules do not say the same.

use std::collections::{BTreeMap, BTreeSet};

use super::dimensions::Kind;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    NoTokenPrice,
    AllZero,
    /// With the key at fault.
    Unreadable(String),
    Unpriced(Kind),
    Threshold(u64),
    Zero(Kind),
    Estimated(Kind),
    LeftOut(String),
}

/// The models that have each.
pub type Gaps = BTreeMap<Gap, BTreeSet<String>>;

impl Gap {
    pub fn reason(&self) -> &'static str {
        match self {
            Self::NoTokenPrice => "no_token_price",
            Self::AllZero => "all_zero",
            Self::Unreadable(_) => "unreadable",
            Self::Unpriced(_) => "unpriced_kind",
            Self::Threshold(_) => "unknown_threshold",
            Self::Zero(_) => "zero",
            Self::Estimated(_) => "estimated",
            Self::LeftOut(_) => "left_out",
        }
    }

    pub fn heading(&self) -> &'static str {
        match self {
            Self::NoTokenPrice => "Not imported, as the list has no price for their tokens",
            Self::AllZero => "Not imported, as 0 often stands for an unknown price; --allow-free imports them",
            Self::Unreadable(_) => "Not imported, as this cannot be read or does not fit",
            Self::Unpriced(_) => "No rule for this kind, as the list has no price for its tokens",
            Self::Threshold(_) => {
                "Undercharged from this size of prompt up to the next that events tell apart, as the price changes there"
            }
            Self::Zero(_) => "Free for this kind, as the list says",
            Self::Estimated(_) => {
                "Estimated for this kind, where the list has no price for some service or size of prompt"
            }
            Self::LeftOut(_) => "Not charged, as no event can express this price",
        }
    }

    pub fn subject(&self) -> Option<String> {
        match self {
            Self::NoTokenPrice | Self::AllZero => None,
            Self::Unreadable(key) | Self::LeftOut(key) => Some(key.clone()),
            Self::Unpriced(kind) | Self::Zero(kind) | Self::Estimated(kind) => Some(kind.name().into()),
            Self::Threshold(tokens) => Some(format!("{tokens} tokens")),
        }
    }

    /// Whether some events get no rule from the list.
    pub fn leaves_events_unpriced(&self) -> bool {
        matches!(self, Self::NoTokenPrice | Self::AllZero | Self::Unreadable(_) | Self::Unpriced(_))
    }
}
