//! One user's part of one metric, and what a transaction needs of it.

use snug_api::zone::END_OF_TIME;
use snug_base::time::Micros;

use super::balance::Balance;
use super::rules::{GrantTotals, Rules};
use crate::values::quota::AccountTerms;

/// Every user with usage, a hold, terms or grants has one, and so has each level above it.
#[derive(Clone, Default)]
pub struct Account {
    pub terms: Option<AccountTerms>,
    pub grants: GrantTotals,
    /// Without one, it is counted again when it is next read.
    pub balance: Option<Balance>,
}

pub struct OpenAccount {
    pub account: Account,
    pub rules: Rules,
    pub is_stored: bool,
    pub is_changed: bool,
    /// Its stored balance cannot be kept up, and must go if it changes.
    pub drops_balance: bool,
}

/// What the actions of a transaction do with an account's balance.
#[derive(Clone, Copy)]
pub struct Reading {
    /// The earliest time at which they count.
    pub from: Micros,
    /// They read it, even if it has no limit.
    pub is_read: bool,
    /// They lower its usage, which can free credit for any earlier time.
    pub is_lowered: bool,
    /// They need what each of its grants has paid.
    pub is_itemised: bool,
}

impl Account {
    /// Notes a new calendar or limit for its grants, and returns whether there was one.
    pub(super) fn follow(&mut self, rules: &Rules) -> bool {
        let is_new = rules.has_grants && self.grants.eras != rules.eras_for_grants();
        if is_new {
            (self.grants.eras, self.balance) = (rules.eras_for_grants().to_vec(), None);
        }
        is_new
    }
}

impl Reading {
    pub const NONE: Self = Self { from: END_OF_TIME, is_read: false, is_lowered: false, is_itemised: false };

    pub fn at(from: Micros) -> Self {
        Self { from, ..Self::NONE }
    }

    pub(super) fn and(self, more: Self) -> Self {
        Self {
            from: self.from.min(more.from),
            is_read: self.is_read || more.is_read,
            is_lowered: self.is_lowered || more.is_lowered,
            is_itemised: self.is_itemised || more.is_itemised,
        }
    }

    /// Whether a balance holds all that this needs.
    pub(super) fn is_met_by(self, balance: &Balance) -> bool {
        let needs_the_past = self.is_itemised || (self.is_lowered && !balance.credit.settlements.is_empty());
        self.from >= balance.from && !needs_the_past
    }
}
