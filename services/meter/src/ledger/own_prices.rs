//! What some payers have of their own: prices, and the subscriptions that bring more.

use std::collections::HashMap;
use std::sync::Arc;

use snug_api::zone::END_OF_TIME;
use snug_base::time::Micros;

use crate::billing::{Payer, Prices, Timeline};
use crate::values::history::PriceHistory;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId};

#[derive(Default)]
pub struct OwnPrices {
    /// By the account of the one who pays.
    pub histories: HashMap<AccountId, Arc<PriceHistory>>,
    /// By customer.
    pub timelines: HashMap<UserId, Arc<Timeline>>,
}

impl OwnPrices {
    pub fn of<'a>(&'a self, metric: &'a Metric, user: &UserId) -> Prices<'a> {
        let own = || self.histories.get(&AccountId { metric: metric.id, user: metric.payer(user) });
        let package = self.timeline(metric, user).and_then(|timeline| timeline.prices(metric.id));
        Prices { metric, own: metric.has_own_prices().then(own).flatten().map(|own| &**own), package }
    }

    /// That of the customer that a user is part of under a metric.
    pub fn timeline(&self, metric: &Metric, user: &UserId) -> Option<&Arc<Timeline>> {
        self.timelines.get(metric.payer_id(user))
    }

    /// Everyone who has either. One can come twice.
    pub fn payers(&self) -> impl Iterator<Item = &UserId> {
        self.histories.keys().map(|account| &account.user).chain(self.timelines.keys())
    }

    /// From then on, a payer's prices under some metrics may not be what they were at its last close.
    pub fn revised_from<'a>(&self, metrics: impl Iterator<Item = &'a Metric>, payer: &Payer) -> Micros {
        let revised = metrics.filter_map(|metric| self.of(metric, &payer.user).revised_since(payer.version));
        revised.min().unwrap_or(END_OF_TIME)
    }
}
