//! Counts balances again, from the sums, the open holds, the grants and the settlements.
//!
//! So a change of calendar, price or link needs no job and no word to other replicas, and forgives nothing.

use snug_api::{Error, Result};
use snug_base::time::Micros;
use snug_sql::Connection;

use super::minimums;
use super::price_cache::PriceCache;
use super::rated::{self, Used};
use super::spans::{self, Span};
use super::tables::keys::{AccountSince, ByTeam};
use super::tables::{fired, grants, payers, reservations, settlements, sums};
use crate::billing::{Credit, Paid, Settlement, Timeline};
use crate::ledger::{Balance, Column, Measurable, Measured, OpenAccount, Reservation, Rules, WorkingSet};
use crate::values::calendar::Window;
use crate::values::event::MAX_LEAD;
use crate::values::metric::Metric;
use crate::values::names::AccountId;
use crate::values::ranges::Ranges;
use crate::values::units::Direction;

/// One account's balance, as it is put together.
struct Count<'a> {
    id: &'a AccountId,
    rules: &'a Rules,
    balance: Balance,
    holds: Vec<Reservation>,
    /// The time whose usage it needs.
    ranges: Ranges,
    settlements: Vec<Settlement>,
}

/// Each account comes with an empty balance, which says from when it is needed.
pub async fn recount(on: &impl Connection, cache: &PriceCache, set: &mut WorkingSet, ids: &[AccountId]) -> Result<()> {
    let (catalog, accounts) = (&set.catalog, &set.accounts);
    let budgets = ids.iter().map(|id| (id, &accounts[id].rules.metric)).filter(|(_, metric)| metric.counts_cost());
    let sources = budgets
        .flat_map(|(id, metric)| metric.counted_metrics().filter_map(|it| Some((&**catalog.get(it)?, &id.user))));
    cache.load(on, sources.collect(), &mut set.own_prices).await?;

    let balances = count(on, cache, set, ids).await?;
    for (id, balance) in ids.iter().zip(balances) {
        set.accounts.entry(id.clone()).and_modify(|open| {
            // To look at an account that has nothing makes no row.
            open.is_changed |= open.is_stored || open.rules.has_grants || !balance.slices.is_empty();
            (open.account.balance, open.drops_balance) = (Some(balance), false);
        });
    }
    Ok(())
}

async fn count(on: &impl Connection, cache: &PriceCache, set: &WorkingSet, ids: &[AccountId]) -> Result<Vec<Balance>> {
    let teams = ids.iter().map(|id| ByTeam::new(&id.user, set.accounts[id].rules.metric.definition.nested)).collect();
    let mut counts = Vec::new();
    for (id, holds) in ids.iter().zip(reservations::open(on, teams).await?) {
        let OpenAccount { account, rules, .. } = &set.accounts[id];
        let mut balance = account.balance.clone().ok_or_else(|| Error::internal("a count has no horizon"))?;
        balance.from =
            holds.iter().map(|hold| hold.at).min().map_or(balance.from, |at| rules.horizon(at).min(balance.from));
        balance.earlier = if rules.has_grants && rules.window(set.now) == Window::ENDLESS {
            account.grants.settled
        } else {
            Paid::default()
        };
        let ranges = [Window::from(balance.from)].into_iter().collect();
        counts.push(Count { id, rules, balance, holds, ranges, settlements: Vec::new() });
    }
    add_earlier_time(on, set, counts.iter_mut().filter(|count| count.rules.has_grants).collect()).await?;

    let wanted = counts
        .iter()
        .enumerate()
        .flat_map(|(owner, count)| count.spans(set).into_iter().map(move |span| (owner, span)));
    let used = rated::used(on, wanted.collect()).await?;
    let mut earliest: Vec<_> = counts.iter().map(Count::start).collect();
    used.iter().for_each(|used| earliest[used.owner] = earliest[used.owner].min(used.extent.start));
    let with_grants = counts.iter_mut().zip(earliest).filter(|(count, _)| count.rules.has_grants);
    add_credit(on, cache, set, with_grants.collect()).await?;

    let (owners, parts): (Vec<_>, Vec<_>) =
        used.iter().flat_map(|used| counts[used.owner].parts(used).into_iter().map(|part| (used.owner, part))).unzip();
    for ((owner, Span { prices, range, .. }), tallies) in
        owners.into_iter().zip(&parts).zip(spans::tallies(on, &parts).await?)
    {
        let Count { rules, balance, .. } = &mut counts[owner];
        for tally in tallies.iter().filter(|tally| rules.metric.counts(prices.metric.id, &tally.feeds, tally.at)) {
            let (units, column, direction) = match tally.late {
                None => (tally.units, Column::Used, Direction::In),
                Some(late) => (late.size, Column::Late, late.direction),
            };
            let usage =
                Measurable { prices: *prices, at: tally.at, units, dimensions: &tally.dimensions, price: &tally.price };
            rules.measure(usage).map_or(Ok(()), |usage| balance.post(rules, tally.at, &usage, column, direction))?;
            balance.latest = balance.latest.max(range.end.min(set.now + MAX_LEAD));
        }
    }
    let fired =
        fired::since(on, counts.iter().map(|count| AccountSince::new(count.id, count.balance.from)).collect()).await?;
    let finish = |(mut count, fired): (Count<'_>, std::collections::BTreeMap<_, _>)| {
        count.balance.fired = fired.into_iter().collect();
        count.finish(set)
    };
    counts.into_iter().zip(fired).map(finish).collect()
}

/// Each comes with the first time at which its grants can matter.
async fn add_credit(
    on: &impl Connection,
    cache: &PriceCache,
    set: &WorkingSet,
    mut counts: Vec<(&mut Count<'_>, Micros)>,
) -> Result<()> {
    let mut of_cycles = Vec::new();
    for (Count { id, rules, balance, ranges, .. }, since) in &mut counts {
        balance.minimums = minimums::shortfalls(on, (&set.catalog, cache), &id.user, rules, ranges).await?;
        *since = balance.minimums.iter().map(|minimum| minimum.cycle.start).fold(*since, Micros::min);
        let range =
            |timeline: &Timeline| Window { start: *since, end: (set.now + MAX_LEAD).max(timeline.changed_at()) + 1 };
        of_cycles.push((*id, rules.renewing().map(|it| it.grants(id.metric, range(it))).unwrap_or_default()));
    }
    let given =
        grants::open(on, counts.iter().map(|(count, since)| AccountSince::new(count.id, *since)).collect()).await?;
    for (((count, _), given), of_cycles) in counts.into_iter().zip(given).zip(grants::add_use(on, of_cycles).await?) {
        count.balance.credit = Credit::new(&[given, of_cycles].concat(), std::mem::take(&mut count.settlements));
    }
    Ok(())
}

/// What grants have left depends on all earlier time that is open, and on each settlement that has changed.
async fn add_earlier_time(on: &impl Connection, set: &WorkingSet, mut counts: Vec<&mut Count<'_>>) -> Result<()> {
    let mut payers = payers::load(on, counts.iter().map(|count| count.id.user.clone()).collect()).await?;
    for (payer, _) in payers.iter_mut().zip(&counts).filter(|(_, count)| !count.rules.metric.is_wallet()) {
        // Only a wallet's grants are on statements.
        payer.closed = Ranges::default();
    }
    let revised = |(payer, count): (_, &&mut Count<'_>)| set.own_prices.revised_from(count.sources(set), payer);
    let revised: Vec<_> = payers.iter().zip(&counts).map(revised).collect();
    let mut since: Vec<_> =
        counts.iter().zip(&revised).map(|(count, &revised)| count.balance.from.min(revised)).collect();
    let (owners, closed): (Vec<_>, Vec<_>) = payers
        .iter()
        .enumerate()
        .flat_map(|(owner, payer)| payer.closed.iter().map(move |range| (owner, (&payer.user, range))))
        .unzip();
    for (owner, late) in owners.into_iter().zip(sums::late_extents(on, &closed).await?) {
        since[owner] = late.map_or(since[owner], |late| late.start.min(since[owner]));
    }

    let keys = counts.iter().zip(&since).map(|(count, &since)| AccountSince::new(count.id, since)).collect();
    for (place, mut settlements) in settlements::since(on, keys).await?.into_iter().enumerate() {
        let count = &mut counts[place];
        for settlement in &mut settlements {
            settlement.is_revised = settlement.span.end > revised[place];
            count.ranges.add(settlement.span);
            if settlement.open_to.is_none() && count.balance.earlier != Paid::default() {
                count.balance.earlier = count.balance.earlier - settlement.total();
            }
        }
        // What grants have left rests on every closed period, whether or not that was read.
        count.balance.latest = payers[place].closed.end().unwrap_or(0);
        count.ranges.extend(payers[place].closed.gaps(Window::ENDLESS).chain([Window::from(since[place])]));
        count.settlements = settlements;
    }
    Ok(())
}

impl<'a> Count<'a> {
    /// The metrics whose usage it counts. A wallet's own events are copies that format 2 kept of deleted sources', which
    /// its settlements hold.
    fn sources<'s>(&self, set: &'s WorkingSet) -> impl Iterator<Item = &'s Metric> + use<'a, 's> {
        let metric: &'a Metric = &self.rules.metric;
        metric.counted_metrics().skip(metric.is_wallet().into()).filter_map(|id| Some(&**set.catalog.get(id)?))
    }

    /// The earliest time that it needs, whether or not that has usage.
    fn start(&self) -> Micros {
        self.settlements.iter().map(|settlement| settlement.span.start).fold(self.balance.from, Micros::min)
    }

    fn spans(&self, set: &'a WorkingSet) -> Vec<Span<'a>> {
        let mut spans = Vec::new();
        for source in self.sources(set) {
            for range in self.ranges.iter() {
                let span = Span::new(set.own_prices.of(source, &self.id.user), &self.id.user, range);
                spans.push(span);
                spans.extend(
                    (!self.rules.metric.is_wallet()).then_some(Span { kept_under: source.id.of_commits(), ..span }),
                );
            }
        }
        spans
    }

    /// Each lies within one slice, and has one price.
    fn parts(&self, Used { span, extent, .. }: &Used<'a>) -> Vec<Span<'a>> {
        let Self { rules, balance: balance @ Balance { credit, .. }, .. } = self;
        let prices = span.prices.cuts().filter(|_| rules.metric.counts_cost());
        let cuts = rules
            .cuts(*extent)
            .chain(balance.cuts())
            .chain(prices)
            .chain(rules.metric.links.counts_from(span.prices.metric.id));
        let is_billed =
            |range: Window| credit.settlements.iter().any(|it| it.open_to.is_none() && it.span.overlaps(range));
        extent.split(cuts).into_iter().map(|range| Span { range, with_late: is_billed(range), ..*span }).collect()
    }

    /// Adds what no sum holds.
    fn finish(self, set: &WorkingSet) -> Result<Balance> {
        let Self { id, rules, mut balance, holds, .. } = self;
        let costs = balance.costs(rules, false);
        balance.minimums.iter_mut().for_each(|minimum| minimum.floor += minimum.usage(&costs));
        let deleted: Vec<_> = balance.credit.costs_of_deleted(&rules.metric).collect();
        for cost in deleted {
            balance.post(rules, cost.at, &Measured::Exactly(cost.amount), Column::Used, Direction::In)?;
        }
        for Reservation { at, holding, .. } in &holds {
            let lines = holding.lines.iter().filter(|line| rules.metric.counts(line.metric, &line.feeds, *at));
            for usage in lines.filter_map(|line| set.measure(rules, &id.user, *at, line)) {
                balance.post(rules, *at, &usage, Column::Held, Direction::In)?;
            }
        }
        Ok(balance)
    }
}
