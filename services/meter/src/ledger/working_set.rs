//! What one transaction has loaded, and what it has changed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use snug_api::{Audit, Code, Error, Result};
use snug_base::time::Micros;

use super::account::{Account, OpenAccount, Reading};
use super::alarms::NewAlarm;
use super::balance::Balance;
use super::loaded::Loaded;
use super::own_prices::OwnPrices;
use super::reservation::{Reservation, ReservationKey, Status, UsageLine};
use super::rules::{Holder, Measurable, Measured, Rules};
use crate::values::catalog::Catalog;
use crate::values::event::{MAX_LEAD, Recorded};
use crate::values::grant::Grant;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, AccountKey, MetricId, UserId};
use crate::values::sources::Feeds;

/// A time at which what an account counts would be divided.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NewBound {
    pub account: AccountId,
    pub at: Micros,
}

pub struct WorkingSet {
    pub catalog: Arc<Catalog>,
    pub now: Micros,
    pub max_event_age: Micros,
    pub events: Loaded<AccountKey, Recorded>,
    pub reservations: Loaded<ReservationKey, Reservation>,
    pub reservation_keys: Loaded<AccountKey, ReservationKey>,
    pub grants: Loaded<AccountKey, Grant>,
    /// Those that would need events which are dropped.
    pub refused_bounds: Loaded<NewBound, Error>,
    /// The accounts that are wanted.
    pub readings: HashMap<AccountId, Reading>,
    pub accounts: HashMap<AccountId, OpenAccount>,
    pub own_prices: OwnPrices,
    /// Customers.
    pub suspended: HashSet<UserId>,
    /// In order.
    pub new_alarms: Vec<NewAlarm>,
    pub audits: Vec<Audit>,
    /// Keeps a transaction's events in order, though they share one `now`.
    pub(super) written: i64,
}

impl WorkingSet {
    pub fn new(catalog: Arc<Catalog>, now: Micros, max_event_age: Micros) -> Self {
        Self {
            catalog,
            now,
            max_event_age,
            events: Loaded::default(),
            reservations: Loaded::default(),
            reservation_keys: Loaded::default(),
            grants: Loaded::default(),
            refused_bounds: Loaded::default(),
            readings: HashMap::new(),
            accounts: HashMap::new(),
            own_prices: OwnPrices::default(),
            suspended: HashSet::new(),
            new_alarms: Vec::new(),
            audits: Vec::new(),
            written: 0,
        }
    }

    /// An account, and those above it.
    pub fn want_account(&mut self, AccountId { metric, user }: &AccountId, reading: Reading) {
        for level in self.catalog.get(*metric).into_iter().flat_map(|metric| metric.levels(user)) {
            self.readings.entry(level).and_modify(|known| *known = known.and(reading)).or_insert(reading);
        }
    }

    /// Every account that counts some usage. It feeds `feeds`, or else what its metric feeds now.
    pub(super) fn want_counting(&mut self, source: &AccountId, feeds: Option<&Feeds>, reading: Reading) {
        let catalog = self.catalog.clone();
        for metric in catalog.counting(source.metric, feeds.unwrap_or(catalog.feeds(source.metric)), reading.from) {
            self.want_account(&AccountId::new(metric.id, &source.user), reading);
        }
    }

    /// An event, and if `may_remove` holds for it, the accounts that count it.
    pub(super) fn want_event(&mut self, key: AccountKey, may_remove: impl Fn(&Recorded) -> bool) -> Option<()> {
        let account = key.account.clone();
        if let Some(found) = self.events.want(key)?.filter(|found| may_remove(found)) {
            let (feeds, reading) = (found.feeds.clone(), Reading { is_lowered: true, ..Reading::at(found.event.at) });
            self.want_counting(&account, Some(&feeds), reading);
        }
        Some(())
    }

    /// A reservation, and if it is open, the accounts on which it holds units.
    pub(super) fn want_reservation(&mut self, key: &ReservationKey) -> Option<Option<Reservation>> {
        let found = self.reservations.want(key.clone())?.cloned();
        for Reservation { user, at, holding, .. } in found.iter().filter(|found| found.status == Status::Open) {
            for line in &holding.lines {
                self.want_counting(&AccountId::new(line.metric, user), Some(&line.feeds), Reading::at(*at));
            }
        }
        Some(found)
    }

    /// Takes the rows of the accounts that were wanted. Returns those whose balances must be counted again.
    pub fn open(&mut self, mut stored: HashMap<AccountId, Account>) -> Vec<AccountId> {
        let rules_of = |id: &AccountId| {
            let metric = self.catalog.get(id.metric)?;
            let root = Some(metric.payer(&id.user)).filter(|root| *root != id.user);
            let root =
                root.map(|user| stored.get(&AccountId { metric: id.metric, user }).and_then(|it| it.terms.as_ref()));
            let new = Account::default();
            let Account { terms, grants, .. } = stored.get(id).unwrap_or(&new);
            let holder =
                Holder { terms: terms.as_ref(), grants, root, timeline: self.own_prices.timeline(metric, &id.user) };
            let limit_set_at = holder.timeline.iter().flat_map(|it| it.versions()).map(|held| held.package.updated_at);
            let limit_set_at = limit_set_at.fold(metric.updated_at, Micros::max);
            Some(Rules::new(metric.clone(), holder, limit_set_at, self.now))
        };
        let wanted: Vec<_> =
            self.readings.iter().filter_map(|(id, &reading)| Some((id, reading, rules_of(id)?))).collect();
        let mut uncounted = Vec::new();
        for (id, reading, rules) in wanted {
            let is_stored = stored.contains_key(id);
            let mut account = stored.remove(id).unwrap_or_default();
            let is_needed = reading.is_read || (rules.has_limits() && reading.from != Reading::NONE.from);
            let is_usable = |balance: &Balance| balance.is_current(&rules, &self.catalog) && reading.is_met_by(balance);
            let had_balance = account.balance.is_some();
            account.balance = account.balance.filter(is_usable);
            let is_changed = account.follow(&rules);
            match &mut account.balance {
                Some(balance) => balance.version = self.catalog.version,
                None if is_needed => {
                    let from = rules.horizon(reading.from.min(self.now - rules.keeps(self.max_event_age)));
                    // Usage from before a link was made has left no row under the budget.
                    let links = &rules.metric.links;
                    let is_new = links.revisions.latest() + MAX_LEAD >= from;
                    let may_have_usage =
                        is_stored || (is_new && links.sources.iter().any(|link| link.counts_from.is_some()));
                    uncounted.extend(
                        ((may_have_usage || rules.has_grants) && rules.metric.definition.adds_up()).then(|| id.clone()),
                    );
                    account.balance = Some(Balance::empty(&rules, &self.catalog, from));
                }
                None => {}
            }
            let drops_balance = had_balance && account.balance.is_none();
            self.accounts.insert(id.clone(), OpenAccount { account, rules, is_stored, is_changed, drops_balance });
        }
        uncounted
    }

    /// Comes before the accounts are saved.
    pub fn shorten_balances(&mut self) -> Result<()> {
        for OpenAccount { account, rules, drops_balance, .. } in
            self.accounts.values_mut().filter(|open| open.is_changed)
        {
            account.balance.take_if(|_| *drops_balance || !rules.metric.definition.adds_up());
            if let Some(balance) = &mut account.balance {
                let oldest = (self.now - rules.keeps(self.max_event_age)).max(0);
                let horizon =
                    balance.window(rules, oldest).bounds().map_or_else(|| rules.horizon(oldest), |it| it.start.max(0));
                balance.shorten(rules, horizon)?;
            }
        }
        Ok(())
    }

    /// The wallets whose minimums have moved by usage that they do not count: late, and under some other metric.
    pub fn moved_minimums(&self) -> HashSet<AccountId> {
        let mut wallets = HashSet::new();
        for changed in self.events.changed().filter(|_| !self.own_prices.timelines.is_empty()) {
            let AccountId { metric, user } = &changed.key.account;
            let Some(metric) = self.catalog.get(*metric) else { continue };
            let Some(timeline) = self.own_prices.timeline(metric, user) else { continue };
            for wallet in timeline.versions().filter_map(|held| held.offer.wallet()) {
                let is_late =
                    |it: &Recorded| !it.feeds.has(wallet) && it.event.at < timeline.cycle(self.now).span.start;
                let has_moved = changed.stored.into_iter().chain([changed.value]).any(is_late);
                wallets.extend(has_moved.then(|| AccountId::new(wallet, &metric.payer(user))));
            }
        }
        wallets
    }

    /// What a line comes to on an account. `None` if it has no price there.
    pub fn measure(&self, rules: &Rules, user: &UserId, at: Micros, line: &UsageLine) -> Option<Measured> {
        let prices = self.own_prices.of(self.catalog.get(line.metric)?, user);
        rules.measure(Measurable { prices, at, units: line.units, dimensions: &line.dimensions, price: &line.price })
    }

    pub(super) fn is_suspended(&self, AccountId { metric, user }: &AccountId) -> bool {
        self.catalog.get(*metric).is_some_and(|metric| self.suspended.contains(metric.payer_id(user)))
    }

    pub(super) fn metric(&self, id: MetricId) -> Result<&Arc<Metric>> {
        let gone = || Code::MetricNotFound.because("a metric that this names has just been deleted");
        self.catalog.get(id).filter(|metric| !metric.links.is_retired).ok_or_else(gone)
    }

    pub(super) fn account(&self, id: &AccountId) -> Result<&OpenAccount> {
        self.accounts.get(id).ok_or_else(|| Error::internal(format_args!("{id:?} was read, but not loaded")))
    }
}
