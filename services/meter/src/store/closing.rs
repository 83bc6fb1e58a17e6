//! Closes a period for some payers, whose customers are locked.
//!
//! It reads the new period, and those that have late usage or a corrected price. It reads no other.

use std::collections::HashSet;

use snug_api::Result;
use snug_api::zone::END_OF_TIME;
use snug_base::time::Micros;
use snug_sql::{Connection, Transaction};

use super::price_cache::PriceCache;
use super::rated;
use super::spans::{self, Span};
use super::tables::keys::{AccountSince, ByTeam, UserWithin};
use super::tables::{accounts, charges, payers, periods, profiles, settlements, statements, sums};
use super::wallets::{self, GrantsWanted, WalletAccount};
use crate::billing::{Bill, CloseForAll, Closed, Heading, Payer, Prices};
use crate::ledger::{Account, OwnPrices};
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::metric::Metric;
use crate::values::names::UserId;
use crate::values::ranges::Ranges;
use crate::values::statement::{Charge, ClosedBy, ClosedPeriod, Statement};

/// A page holds about this many sums, so that its memory and the time for which it locks customers are bounded.
const SUMS_IN_A_PAGE: usize = 4000;
const MAX_PAGE_PAYERS: usize = 1000;

pub struct Closer<'a> {
    pub transaction: &'a Transaction,
    pub catalog: &'a Catalog,
    pub own_prices: &'a PriceCache,
    pub closes: &'a [CloseForAll],
    /// The period that is being closed for all users, if one is.
    pub for_all: Option<Window>,
    pub by: ClosedBy,
    /// The name of the time zone that the close was asked for in.
    pub zone: &'a str,
    pub now: Micros,
}

/// A payer, with its new period.
pub struct Closable {
    pub payer: Payer,
    pub period: Window,
    /// The start that its statements have.
    pub shown_from: Micros,
    /// They have the charges that were made before this.
    pub charges_until: Micros,
}

impl Closable {
    pub fn new(payer: Payer, period: Window) -> Self {
        Self { payer, period, shown_from: period.start, charges_until: END_OF_TIME }
    }
}

/// How many payers to take next, after a page of `size` that rated this many sums.
pub fn next_page_size(size: usize, sums: usize) -> usize {
    (size * SUMS_IN_A_PAGE / sums.max(1)).clamp(1, MAX_PAGE_PAYERS.min(4 * size))
}

#[derive(Default)]
pub struct Page {
    pub statements: Vec<Statement>,
    /// How many sums it rated.
    pub size: usize,
}

/// One payer's part in it.
struct Work<'a> {
    payer: Payer,
    period: Window,
    shown_from: Micros,
    charges_until: Micros,
    /// Those under which it pays for usage, by name.
    metrics: Vec<&'a Metric>,
    wallets: Vec<WalletAccount<'a>>,
    /// From then on, prices may not be what they were at its last close.
    revised_from: Micros,
    changed: Vec<ClosedPeriod>,
}

impl<'a> Closer<'a> {
    /// Without `saves`, nothing is written.
    pub async fn close(&self, payers: Vec<Closable>, saves: bool) -> Result<Page> {
        let mut all = self.open(payers).await?;
        let timelines = all
            .iter()
            .filter_map(|Work { payer, .. }| Some((payer.user.clone(), payer.subscriber.as_ref()?.timeline.clone())));
        let mut own = OwnPrices { timelines: timelines.collect(), ..OwnPrices::default() };
        let priced = all.iter().flat_map(|work| work.metrics.iter().map(|&metric| (metric, &work.payer.user)));
        self.own_prices.load(self.transaction, priced.collect(), &mut own).await?;
        for work in &mut all {
            work.revised_from = own.revised_from(work.metrics.iter().copied(), &work.payer);
        }
        self.find_changed(&mut all).await?;
        self.load_settlements(&mut all, &own).await?;

        let users: Vec<_> = all.iter().map(|work| work.payer.user.clone()).collect();
        let mut wanted = Vec::new();
        for (owner, (work, user)) in all.iter().zip(&users).enumerate() {
            let span = |(metric, range, with_late)| Span { with_late, ..Span::new(own.of(metric, user), user, range) };
            wanted.extend(work.ranges(self.closes).into_iter().map(|range| (owner, span(range))));
        }
        let used = rated::used(self.transaction, wanted).await?;
        let mut earliest: Vec<_> =
            all.iter().map(|work| work.periods().map(|it| it.start).fold(END_OF_TIME, Micros::min)).collect();
        used.iter().for_each(|used| earliest[used.owner] = earliest[used.owner].min(used.extent.start));
        self.load_grants(&mut all, &earliest).await?;
        let wallets: Vec<Vec<_>> =
            all.iter().map(|work| work.wallets.iter().map(WalletAccount::wallet).collect()).collect();
        let cuts: Vec<_> =
            wallets.iter().map(|it| it.iter().flat_map(|wallet| wallet.credit.cuts()).collect()).collect();
        let usage = rated::rate(self.transaction, &used, &cuts, self.now).await?;
        let charges = self.charges(&users).await?;

        let size = usage.iter().flatten().map(|usage| usage.rated.parts.len() + 1).sum();
        let mut outcomes = Vec::new();
        let numbers = statements::last_numbers(self.transaction, &users).await?;
        let parts = usage.into_iter().zip(wallets).zip(charges).zip(numbers);
        for (mut work, (((usage, wallets), mut charges), last_number)) in all.into_iter().zip(parts) {
            let has_usage = usage.iter().any(|usage| usage.range == work.period);
            charges.retain(|charge| charge.created_at < work.charges_until);
            let Payer { user, subscriber, .. } = &mut work.payer;
            let (period, changed) =
                (ClosedPeriod::new(user.clone(), work.period, self.by), std::mem::take(&mut work.changed));
            let bill = Bill { period, changed, usage, wallets, charges, subscriber: subscriber.as_mut() };
            let Self { zone, by, now, .. } = *self;
            let period = Window { start: work.shown_from, ..work.period };
            let mut closed = bill.close(self.catalog, Heading { user, period, zone, by, last_number, now })?;
            if self.for_all == Some(work.period) && !has_usage && closed.statements.is_empty() {
                closed.periods.remove(0);
            }
            outcomes.push((work, closed));
        }
        let statements = outcomes.iter_mut().flat_map(|(_, closed)| std::mem::take(&mut closed.statements)).collect();
        let page = Page { statements, size };
        if saves {
            statements::save(self.transaction, &page.statements).await?;
            self.save(outcomes).await?;
        }
        Ok(page)
    }

    async fn open(&self, payers: Vec<Closable>) -> Result<Vec<Work<'a>>> {
        let accounts =
            accounts::of_users(self.transaction, &payers.iter().map(|it| &it.payer.user).collect::<Vec<_>>()).await?;
        let mut all = Vec::new();
        for (Closable { payer, period, shown_from, charges_until }, mut accounts) in payers.into_iter().zip(accounts) {
            let timeline = payer.subscriber.as_ref().map(|subscriber| &*subscriber.timeline);
            // A wallet pays a minimum even if it has had no usage.
            for wallet in timeline.iter().flat_map(|it| it.versions()).filter_map(|held| held.offer.wallet()) {
                accounts.extend(accounts.iter().all(|(id, _)| *id != wallet).then(|| (wallet, Account::default())));
            }
            let (mut metrics, mut wallets) = (Vec::new(), Vec::new());
            for (id, account) in accounts {
                let Some(metric) = self.catalog.get(id).filter(|metric| metric.payer(&payer.user) == payer.user) else {
                    continue;
                };
                if metric.is_wallet() {
                    wallets.push(WalletAccount::new(metric, &payer.user, account.grants, timeline));
                } else if metric.measure().is_none() {
                    metrics.push(&**metric);
                }
            }
            metrics.sort_by_key(|metric| &metric.name);
            wallets.sort_by_key(|wallet| &wallet.metric.name);
            let (revised_from, changed) = (END_OF_TIME, Vec::new());
            all.push(Work { payer, period, shown_from, charges_until, metrics, wallets, revised_from, changed });
        }
        Ok(all)
    }

    async fn find_changed(&self, all: &mut [Work<'_>]) -> Result<()> {
        // For each payer, the time within which something has changed.
        let mut changes: Vec<Ranges> =
            all.iter().map(|work| [Window::from(work.revised_from)].into_iter().collect()).collect();
        let closed: Vec<_> = all.iter().map(|work| work.payer.all_closed(self.closes).iter().collect()).collect();
        self.late_within(all, &closed).await?.into_iter().zip(&mut changes).for_each(|(late, it)| it.extend(late));
        let hull = |(work, changes): (&Work<'_>, &Ranges)| Some(UserWithin::new(&work.payer.user, changes.hull()?));
        let keys = all.iter().zip(&changes).filter_map(hull).collect();
        let mut rows = periods::overlapping(self.transaction, keys).await?.into_iter();

        let mut candidates = Vec::new();
        for (Work { payer, .. }, changes) in all.iter().zip(&changes) {
            let rows = changes.hull().and_then(|_| rows.next()).unwrap_or_default();
            let empty = payer.empty_periods(self.closes).filter(|&period| changes.overlaps(period));
            let empty =
                empty.map(|period| (ClosedPeriod::new(payer.user.clone(), period, ClosedBy::CloseForAll), false));
            candidates.push(rows.into_iter().map(|row| (row, true)).chain(empty).collect::<Vec<_>>());
        }
        let spans: Vec<_> =
            candidates.iter().map(|periods| periods.iter().map(|(it, _)| it.period).collect()).collect();
        let late = self.late_within(all, &spans).await?;
        for ((work, candidates), late) in all.iter_mut().zip(candidates).zip(late) {
            let is_changed = |(closed, has_row): &(ClosedPeriod, bool)| {
                (*has_row && closed.period.end > work.revised_from)
                    || late.iter().any(|late| late.overlaps(closed.period))
            };
            work.changed = candidates.into_iter().filter(is_changed).map(|(closed, _)| closed).collect();
            work.changed.sort_by_key(|closed| closed.period);
        }
        Ok(())
    }

    /// For each payer, the extent of what is late in each of its ranges that has any.
    async fn late_within(&self, all: &[Work<'_>], ranges: &[Vec<Window>]) -> Result<Vec<Vec<Window>>> {
        let keys =
            all.iter().zip(ranges).flat_map(|(work, ranges)| ranges.iter().map(|&range| (&work.payer.user, range)));
        let mut extents = sums::late_extents(self.transaction, &keys.collect::<Vec<_>>()).await?.into_iter();
        Ok(ranges.iter().map(|ranges| extents.by_ref().take(ranges.len()).flatten().collect()).collect())
    }

    async fn load_settlements(&self, all: &mut [Work<'_>], own: &OwnPrices) -> Result<()> {
        let since = |work: &Work<'_>| work.changed.first().map_or(END_OF_TIME, |first| first.period.start);
        let keys = all
            .iter()
            .flat_map(|work| work.wallets.iter().map(move |wallet| AccountSince::new(&wallet.id, since(work))));
        let mut found = settlements::since(self.transaction, keys.collect()).await?.into_iter();
        for Work { payer, wallets, changed, .. } in all {
            for (wallet, mut settlements) in wallets.iter_mut().zip(found.by_ref()) {
                settlements.retain(|it| it.open_to.is_some() || changed.iter().any(|closed| closed.period == it.span));
                // Only its own sources' prices count, as they do for its limit.
                let sources = wallet.metric.links.sources.iter().filter_map(|link| self.catalog.get(link.source));
                let revised_from = own.revised_from(sources.map(|source| &**source), payer);
                settlements.iter_mut().for_each(|it| it.is_revised = it.span.end > revised_from);
                wallet.settlements = settlements;
            }
        }
        Ok(())
    }

    /// `earliest` has the first time at which each payer's grants can matter.
    async fn load_grants(&self, all: &mut [Work<'_>], earliest: &[Micros]) -> Result<()> {
        let mut wanted = Vec::new();
        for (work, &start) in all.iter_mut().zip(earliest) {
            let range = Window { start, end: work.periods().map(|period| period.end).fold(0, Micros::max) };
            let timeline = work.payer.subscriber.as_ref().map(|subscriber| &*subscriber.timeline);
            wanted.extend(work.wallets.iter_mut().map(|wallet| GrantsWanted { wallet, timeline, range }));
        }
        wallets::load_grants(self.transaction, wanted).await
    }

    /// For each payer, those that go on its next statement.
    async fn charges(&self, users: &[UserId]) -> Result<Vec<Vec<Charge>>> {
        let keys = users.iter().map(|user| ByTeam::new(user, user.parent().is_none())).collect();
        let mut all = charges::unbilled(self.transaction, keys).await?;
        let members =
            members_among(self.transaction, self.catalog, all.iter().flatten().map(|it| &it.user).collect()).await?;
        for (charges, payer) in all.iter_mut().zip(users) {
            charges.retain(|charge| (charge.user == *payer) != members.contains(&charge.user));
        }
        Ok(all)
    }

    async fn save(&self, outcomes: Vec<(Work<'_>, Closed)>) -> Result<()> {
        let on = self.transaction;
        let (mut payers, mut closed_periods, mut billed_charges, mut late, mut wallets) = Default::default();
        for (Work { mut payer, period, wallets: accounts, .. }, Closed { periods, settlements, charges, .. }) in
            outcomes
        {
            let spans = periods.iter().map(|closed| closed.period);
            Vec::extend(&mut late, spans.clone().chain([period]).map(|span| UserWithin::new(&payer.user, span)));
            payer.closed.extend(spans);
            Vec::extend(&mut payers, (!periods.is_empty()).then_some(Payer { version: self.catalog.version, ..payer }));
            Vec::extend(&mut closed_periods, periods);
            Vec::extend(&mut billed_charges, charges);
            Vec::extend(&mut wallets, accounts.into_iter().zip(settlements));
        }
        payers::save(on, &payers).await?;
        let subscribers = payers.iter().filter_map(|payer| Some((&payer.user, payer.subscriber.as_ref()?)));
        profiles::advance(on, subscribers.collect(), self.now).await?;
        periods::save(on, &closed_periods).await?;
        charges::save(on, &billed_charges).await?;
        sums::delete_late(on, late).await?;
        wallets::save(on, wallets).await
    }
}

impl<'a> Work<'a> {
    fn periods(&self) -> impl Iterator<Item = Window> {
        [self.period].into_iter().chain(self.changed.iter().map(|closed| closed.period))
    }

    /// What to read of each metric, and whether with what is late.
    fn ranges(&self, closes: &[CloseForAll]) -> Vec<(&'a Metric, Window, bool)> {
        // Open time has the first claim on credit, and keeps it.
        let unbilled = self.wallets.iter().flat_map(|wallet| &wallet.settlements).map(|settlement| settlement.span);
        let end = self.periods().chain(unbilled).map(|span| span.end).max().unwrap_or_default();
        let mut closed = self.payer.all_closed(closes);
        closed.add(self.period);
        let mut ranges = Vec::new();
        for &metric in &self.metrics {
            let has_credit = self.wallets.iter().any(|wallet| wallet.has_grants && wallet.metric.links.has(metric.id));
            let feeds_wallet = self.wallets.iter().any(|wallet| wallet.metric.links.has(metric.id));
            ranges.extend(self.periods().map(|period| (metric, period, feeds_wallet && period != self.period)));
            ranges
                .extend(closed.gaps(Window { start: 0, end }).filter(|_| has_credit).map(|open| (metric, open, false)));
        }
        ranges
    }
}

/// Those of the users that are below a root, and have usage or terms under a nested metric.
pub async fn members_among(
    on: &impl Connection,
    catalog: &Catalog,
    users: HashSet<&UserId>,
) -> Result<HashSet<UserId>> {
    let users: Vec<_> = users.into_iter().filter(|user| user.parent().is_some()).collect();
    let mut members = HashSet::new();
    let mut spans = Vec::new();
    for (&user, accounts) in users.iter().zip(accounts::of_users(on, &users).await?) {
        for (metric, account) in accounts {
            let Some(metric) = catalog.get(metric).filter(|metric| metric.definition.nested) else { continue };
            members.extend(account.terms.map(|_| user.clone()));
            spans.push(Span::new(Prices::of(metric), user, Window::ENDLESS));
        }
    }
    let extents = spans::extents(on, &spans).await?;
    members.extend(spans.iter().zip(extents).filter(|(_, extent)| extent.is_some()).map(|(span, _)| span.user.clone()));
    Ok(members)
}
