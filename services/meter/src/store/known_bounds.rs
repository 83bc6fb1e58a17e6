//! Finds the times at which some users' usage will be divided again: those of periods, cycles, prices, grants and windows.

use std::collections::BTreeSet;

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Connection;

use super::price_cache::PriceCache;
use super::rated::{self, Used};
use super::spans::Span;
use super::splits::Bound;
use super::tables::keys::{AccountSince, UserWithin};
use super::tables::{accounts, closes, grants, periods, profiles, settlements};
use crate::billing::{Credit, Profile};
use crate::ledger::{Account, OwnPrices};
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, MetricId, UserId};

/// Those that divide a quarter hour which is sealed, and not yet dropped.
pub async fn of_users<'a>(
    on: &impl Connection,
    catalog: &'a Catalog,
    cache: &PriceCache,
    users: &'a [UserId],
) -> Result<Vec<Bound<'a>>> {
    let accounts = accounts::of_users(on, &users.iter().collect::<Vec<_>>()).await?;
    let no_prices = OwnPrices::default();
    let mut sealed = Vec::new();
    for (owner, (user, accounts)) in users.iter().zip(&accounts).enumerate() {
        for metric in accounts.iter().filter_map(|(id, _)| catalog.get(*id)) {
            let range = Window { start: metric.horizon.dropped_until, end: metric.horizon.sealed_until };
            let span = Span::new(no_prices.of(metric, user), user, range);
            let spans = [span, Span { kept_under: metric.id.of_commits(), ..span }];
            sealed.extend(spans.map(|span| (owner, span)).into_iter().filter(|_| range.start < range.end));
        }
    }
    let used = rated::used(on, sealed).await?;

    let mut own_prices = OwnPrices::default();
    cache.load(on, used.iter().map(|it| (it.span.prices.metric, it.span.user)).collect(), &mut own_prices).await?;
    // A period that ends where the range starts has no bound inside it.
    let ranges = used.iter().map(|it| UserWithin::new(it.span.user, it.extent)).collect();
    let own_periods = periods::overlapping(on, ranges).await?;
    let for_all = closes::all(on).await?;
    let credit = credit_bounds(on, users, &accounts, used.iter().map(|it| it.owner).collect()).await?;

    let profiles = profiles::load(on, &catalog.packages, users).await?;
    let mut bounds = Vec::new();
    for (Used { owner, span, extent }, own_periods) in used.iter().zip(own_periods) {
        let user = &users[*owner];
        let Some(metric) = catalog.get(span.prices.metric.id) else { continue };
        let mut times = credit[*owner].clone();
        // A cycle on any one metric is a period for all of them.
        for (counter, account) in accounts[*owner].iter().filter_map(|(id, account)| Some((catalog.get(*id)?, account)))
        {
            times.extend(window_bounds(counter, account, *extent));
        }
        // These hold for its whole team.
        if metric.payer(user) == *user {
            let periods = own_periods.iter().map(|it| it.period).chain(for_all.iter().map(|it| it.period));
            times.extend(periods.flat_map(|period| [period.start, period.end]));
            times.extend(profiles[*owner].iter().filter_map(Profile::timeline).flat_map(|it| it.cuts(*extent)));
            times.extend(own_prices.of(metric, user).cuts());
            times.extend(catalog.budgets(catalog.feeds(metric.id)).filter_map(|it| it.links.counts_from(metric.id)));
        }
        let within = times.range(extent.range()).filter(|&&at| metric.horizon.needs_split(at));
        bounds.extend(within.map(|&at| Bound { metric, user, at }));
    }
    Ok(bounds)
}

/// For each user, those of its grants and settlements under any metric. Only the users at `wanted` are read.
async fn credit_bounds(
    on: &impl Connection,
    users: &[UserId],
    accounts: &[Vec<(MetricId, Account)>],
    wanted: BTreeSet<usize>,
) -> Result<Vec<BTreeSet<Micros>>> {
    let with_grants = wanted.into_iter().flat_map(|owner| {
        let granted = accounts[owner].iter().filter(|(_, account)| account.grants.count > 0);
        granted.map(move |(metric, _)| (owner, AccountSince::new(&AccountId::new(*metric, &users[owner]), -1)))
    });
    let (owners, keys): (Vec<_>, Vec<_>) = with_grants.unzip();
    let found = grants::open(on, keys.clone()).await?.into_iter().zip(settlements::since(on, keys).await?);
    let mut bounds = vec![BTreeSet::new(); users.len()];
    for (owner, (grants, settlements)) in owners.into_iter().zip(found) {
        bounds[owner].extend(Credit::new(&grants, settlements).cuts());
        // A void moves what a grant covers, but these were known too.
        bounds[owner].extend(grants.iter().flat_map(|it| it.options.expires_at.into_iter().chain([it.covers_from])));
    }
    Ok(bounds)
}

/// Only an anchor puts a window's start inside a quarter hour. It counts even if the quota has no use for it yet.
fn window_bounds(metric: &Metric, Account { terms, grants, .. }: &Account, range: Window) -> Vec<Micros> {
    let anchored = terms.as_ref().and_then(|terms| terms.anchor).map(|anchor| metric.quota().cycles(anchor));
    let calendars = grants.eras.iter().map(|era| &era.calendar).filter(|it| it.anchor.is_some()).chain(&anchored);
    let starts = calendars.flat_map(|calendar| {
        let first = calendar.window(range.start).end;
        std::iter::successors(Some(first), |&at| Some(calendar.window(at).end)).take_while(|&at| at < range.end)
    });
    starts.chain(grants.eras.iter().map(|era| era.from)).collect()
}
