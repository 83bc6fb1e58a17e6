//! Closed periods, what each has been billed, and wallets' settlements.
//!
//! Where a rule has changed, the billing is restated by as much. So the next close adjusts just what it would have.

use std::collections::BTreeMap;

use serde::Deserialize;
use snug_api::Result;
use snug_base::time::Micros;

use super::credit::Spending;
use super::{KeyPart, Page, ROWS_AT_ONCE};
use crate::billing::{CloseForAll, Credit, Paid, Payer, PayerKey, Prices, Rating, Rise, Settlement, SourceCost, Start};
use crate::billing::{Usage, Wallet, usage_billed};
use crate::ledger::{GrantTotals, OwnPrices};
use crate::store::locks;
use crate::store::query::{self, Row, from_json, row};
use crate::store::rated::{self, Used};
use crate::store::spans::{self, Span};
use crate::store::tables::keys::AccountSince;
use crate::store::tables::{accounts, closes, erasures, grants, payers, periods, settlements, statements};
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::grant::{Grant, GrantNumber};
use crate::values::metric::Metric;
use crate::values::money::{Currency, Money};
use crate::values::names::{AccountId, MetricId, UserId};
use crate::values::ranges::Ranges;
use crate::values::statement::{Billed, ClosedBy, ClosedPeriod, Item, LineKey};
use crate::values::tally::{Tally, ValueCount};

const PAYERS_AT_ONCE: usize = 200;

row! {
    /// Its user is empty if it is for all. Until it is finished, that has reached only the ids below `resume_at`.
    struct OldClose { user_id: String, from_at: i64, to_at: i64, resume_at: String, finished: i64 }
}

row! {
    struct OldBilled { to_at: i64, metric_id: i64, currency: String, units: String, amount: String }
}

row! {
    struct OldErasure { user_id: String, pending: String }
}

#[derive(Deserialize)]
struct OldLineKey {
    period: Window,
    metric: MetricId,
    currency: Currency,
}

struct OldWallet<'a> {
    metric: &'a Metric,
    totals: GrantTotals,
    grants: Vec<Grant>,
}

pub async fn closes(page: &mut Page<'_>) -> Result<()> {
    let rows: Vec<OldClose> = page.read("closures", &["user_id", "from_at"], &[], ROWS_AT_ONCE).await?;
    for OldClose { from_at, to_at, finished, .. } in rows.iter().filter(|row| row.user_id.is_empty()) {
        // One that is unfinished begins again, and passes over those that it had reached, which get rows.
        let (period, reached) = (Window { start: *from_at, end: *to_at }, (*finished == 0).then(PayerKey::default));
        closes::save(page.on, &CloseForAll { period, start: Start::AfterGap, zone: "UTC".into(), reached }).await?;
    }
    page.add_payers(rows.iter().map(|row| row.user_id.as_str()).filter(|user| !user.is_empty()).collect()).await
}

pub async fn payers(page: &mut Page<'_>) -> Result<()> {
    let last = match page.last_key.pop() {
        Some(KeyPart::Text(user)) => PayerKey::from(&UserId::trusted(user)),
        _ => PayerKey::default(),
    };
    let users = payers::after(page.on, &last, PAYERS_AT_ONCE).await?;
    page.last_key.extend(users.get(PAYERS_AT_ONCE - 1).map(|user| KeyPart::Text(user.into())));
    (page.rows, page.table) =
        (users.len(), format!("(SELECT DISTINCT customer, user_id FROM {}) users", accounts::TABLE));
    let page = &*page;
    let erasures: Vec<OldErasure> = query::all(page.on, "SELECT user_id, pending FROM meter_old_erasures", []).await?;
    for erasure in erasures.iter().filter(|_| page.last_key.is_empty()) {
        erasures::add(page.on, &UserId::trusted(erasure.user_id.as_str())).await?;
    }
    let has_closes = query::exists(page.on, "FROM meter_old_closures", []).await?;
    for (user, accounts) in users.iter().zip(accounts::of_users(page.on, &users.iter().collect::<Vec<_>>()).await?) {
        let (mut metrics, mut wallets) = (Vec::new(), Vec::new());
        for (id, account) in accounts {
            match page.catalog.get(id).filter(|metric| metric.payer(user) == *user) {
                Some(metric) if metric.is_wallet() => {
                    let since = Vec::from_iter(
                        (account.grants.count > 0).then(|| AccountSince::new(&AccountId::new(id, user), -1)),
                    );
                    let grants = grants::open(page.on, since).await?.pop().unwrap_or_default();
                    wallets.push(OldWallet { metric, totals: account.grants, grants });
                }
                Some(metric) if metric.measure().is_none() => metrics.push(&**metric),
                _ => {}
            }
        }
        if has_closes || wallets.iter().any(|wallet| !wallet.grants.is_empty()) {
            let of_team = erasures
                .iter()
                .find(|it| it.user_id != user.as_ref() && it.user_id.split('/').next() == Some(user.as_ref()));
            payer(page, user, &metrics, wallets, of_team).await?;
        }
    }
    Ok(())
}

async fn payer(
    page: &Page<'_>,
    user: &UserId,
    metrics: &[&Metric],
    wallets: Vec<OldWallet<'_>>,
    erasure: Option<&OldErasure>,
) -> Result<()> {
    let mut closed = closed_periods(page, user).await?;
    let all_closed: Ranges = closed.iter().map(|closed| closed.period).collect();
    let grants = || wallets.iter().flat_map(|wallet| &wallet.grants);
    let until = grants().map(|grant| grant.settled_until).max().unwrap_or(0);
    let mut ranges: Vec<_> =
        closed.iter().map(|closed| closed.period).chain(all_closed.gaps(Window { start: 0, end: until })).collect();
    ranges.sort();
    let cuts: Vec<_> =
        wallets.iter().flat_map(|wallet| Credit::new(&wallet.grants, Vec::new()).cuts().collect::<Vec<_>>()).collect();

    let mut own = OwnPrices::default();
    page.own_prices.load(page.on, metrics.iter().map(|&metric| (metric, user)).collect(), &mut own).await?;
    let own = &own;
    let spans = metrics
        .iter()
        .flat_map(|metric| ranges.iter().map(move |&range| (0, Span::new(own.of(metric, user), user, range))));
    let used = rated::used(page.on, spans.collect()).await?;
    let usage = rated::rate(page.on, &used, std::slice::from_ref(&cuts), page.now).await?.remove(0);
    restate_figures(page, &used, &usage, &mut closed).await?;
    for wallet in wallets {
        settle(page, user, wallet, &ranges, &usage, &mut closed, erasure.is_some()).await?;
    }
    if let Some(OldErasure { pending, .. }) = erasure {
        // Some of a member's usage is gone already. The team is due just what it was when that began.
        closed.iter_mut().for_each(|closed| {
            closed.billed.retain(|key, _| !metrics.iter().any(|metric| Item::Metric(metric.id) == key.item));
            closed.billed.extend(usage_billed(&usage, closed.period));
        });
        for (OldLineKey { period, metric, currency }, due) in from_json::<Vec<(OldLineKey, Billed)>>(pending)? {
            let Some(closed) = closed.iter_mut().find(|closed| closed.period == period) else { continue };
            let billed = closed.billed.entry(LineKey { item: Item::Metric(metric), currency }).or_default();
            *billed = billed.minus(due);
        }
    }

    let has_usage = |period| usage.iter().any(|usage| usage.range == period);
    closed.retain(|it| {
        it.by != ClosedBy::CloseForAll || !it.statements.is_empty() || !it.billed.is_empty() || has_usage(it.period)
    });
    if let Some(end) = closed.iter().map(|closed| closed.period.end).max() {
        locks::take(page.on, [user.customer()].into()).await?;
        locks::close_until(page.on, vec![(user.customer(), end)]).await?;
        payers::save(
            page.on,
            &[Payer { closed: closed.iter().map(|it| it.period).collect(), ..Payer::new(user.clone()) }],
        )
        .await?;
    }
    periods::save(page.on, &closed).await
}

/// Its own, and those for all users that have reached it and have none of its own in their way.
async fn closed_periods(page: &Page<'_>, user: &UserId) -> Result<Vec<ClosedPeriod>> {
    let select = format!(
        "SELECT {} FROM meter_old_closures WHERE user_id IN ('', $1) ORDER BY user_id DESC",
        OldClose::columns()
    );
    let mut closed = BTreeMap::<Micros, ClosedPeriod>::new();
    for old in query::all::<OldClose>(page.on, &select, [user.as_ref().into()]).await? {
        let period = Window { start: old.from_at, end: old.to_at };
        if (old.finished != 0 || user.as_ref() < old.resume_at.as_str())
            && !closed.values().any(|it| it.period.overlaps(period))
        {
            closed
                .insert(period.end, ClosedPeriod::new(user.clone(), period, i64::from(old.user_id.is_empty()).into()));
        }
    }
    let select = format!("SELECT {} FROM meter_old_billed WHERE user_id = $1", OldBilled::columns());
    for old in query::all::<OldBilled>(page.on, &select, [user.as_ref().into()]).await? {
        let key = LineKey { item: Item::Metric(MetricId(old.metric_id)), currency: old.currency.into() };
        let billed = Billed { units: old.units.parse()?, amount: Money(old.amount.parse()?) };
        closed.entry(old.to_at).and_modify(|closed| _ = closed.billed.insert(key, billed));
    }
    let select = format!("SELECT to_at, currency, id FROM {} WHERE customer = $1 AND user_id = $2", statements::TABLE);
    let key = [i64::from(user.customer()).into(), user.as_ref().into()];
    for (to_at, currency, id) in query::all::<(Micros, String, String)>(page.on, &select, key).await? {
        closed.entry(to_at).and_modify(|closed| _ = closed.statements.insert(currency.into(), id));
    }
    Ok(closed.into_values().collect())
}

/// A figure that does not add up used to be that of a whole team's events, and to have only the price at its period's end.
async fn restate_figures(
    page: &Page<'_>,
    used: &[Used<'_>],
    usage: &[Usage<'_>],
    closed: &mut [ClosedPeriod],
) -> Result<()> {
    for (Used { span, .. }, now) in used.iter().zip(usage).filter(|(_, usage)| !usage.metric.definition.adds_up()) {
        let Some(closed) = closed.iter_mut().find(|closed| closed.period == span.range) else { continue };
        let (mut rating, mut count) = (Rating::default(), ValueCount::default());
        for tally in spans::tallies(page.on, &[*span]).await?.into_iter().flatten() {
            let quote = span.prices.quote(span.range.end - 1, &tally.dimensions, &tally.price);
            rating.add(quote, &Tally { member: String::new(), ..tally }, &mut count)?;
        }
        let before = Usage { metric: now.metric, range: now.range, rated: rating.finish(now.metric) };
        for (usage, change) in [(now, Billed::plus as fn(_, _) -> _), (&before, Billed::minus)] {
            for (key, sum) in usage_billed(std::slice::from_ref(usage), closed.period) {
                let billed = closed.billed.entry(key).or_default();
                *billed = change(*billed, sum);
            }
        }
    }
    Ok(())
}

/// Freezes what a wallet's grants paid in each range: a closed period, or the open time between those.
async fn settle(
    page: &Page<'_>,
    user: &UserId,
    OldWallet { metric, mut totals, grants }: OldWallet<'_>,
    ranges: &[Window],
    usage: &[Usage<'_>],
    closed: &mut [ClosedPeriod],
    is_restated: bool,
) -> Result<()> {
    let Some(currency) = metric.measure().and_then(|measure| measure.currency()) else { return Ok(()) };
    let wallet = Wallet::new(metric, &grants, Vec::new());
    let slices_of = |range: Window| range.split(wallet.credit.cuts());
    // Its own events are what deleted sources cost. They stand under an id that no metric has.
    let deleted = metric.id.of_commits();
    let own: Vec<_> =
        ranges.iter().flat_map(|&it| slices_of(it)).map(|it| Span::new(Prices::of(metric), user, it)).collect();
    let own = spans::tallies(page.on, &own).await?.into_iter().flatten();
    let mut costs = wallet.costs(usage);
    costs.extend(own.map(|tally| SourceCost { source: deleted, at: tally.at, amount: tally.units.into() }));

    let mut spending = Spending::new(page, metric, user, &grants);
    let mut frozen = Vec::new();
    for &span in ranges {
        let within = |range: Window| costs.iter().filter(move |cost| range.contains(cost.at));
        let slices =
            slices_of(span).into_iter().map(|range| (range, within(range).map(|cost| cost.amount).sum::<Amount>()));
        let slices: Vec<_> = slices.filter(|(_, cost)| !cost.is_zero()).collect();
        let (draws, was_paid) = spending.draws(span, &slices).await?;
        let sum =
            Paid { cost: slices.iter().map(|(_, cost)| *cost).sum(), paid: draws.iter().map(|draw| draw.amount).sum() };
        let rises = Vec::from_iter((!sum.cost.is_zero()).then(|| Rise { money: sum.owed(), draws }));
        let settlement = Settlement { rises, costs: within(span).copied().collect(), ..Settlement::new(span) };
        let Some(closed) = closed.iter_mut().find(|closed| closed.period == span) else {
            frozen.extend(
                (!grants.is_empty())
                    .then_some(Settlement { open_to: Some(GrantNumber(totals.count.into())), ..settlement }),
            );
            continue;
        };
        totals.settled = totals.settled + sum;
        let key = |metric| LineKey { item: Item::Metric(metric), currency: currency.clone() };
        if is_restated {
            closed.billed.insert(key(metric.id), Billed { units: sum.paid, amount: -currency.round(Money(sum.paid)) });
        } else {
            closed.billed.entry(key(metric.id)).and_modify(|billed| billed.units += sum.paid - was_paid);
        }
        let gone = Money(within(span).filter(|cost| cost.source == deleted).map(|cost| cost.amount).sum());
        closed.billed.extend(
            (gone > Money::ZERO).then(|| (key(deleted), Billed { units: gone.0, amount: currency.round(gone) })),
        );
        frozen.push(settlement);
    }
    let id = AccountId::new(metric.id, user);
    settlements::add(page.on, frozen.iter().map(|settlement| (&id, settlement)).collect()).await?;
    accounts::save_totals(page.on, vec![(id, totals)]).await
}
