//! Grants, and what they have paid. That is frozen in settlements, since the rules by which it was drawn were others.

use std::sync::Arc;

use serde::Deserialize;
use snug_api::Result;
use snug_base::time::Micros;

use super::Page;
use crate::billing::{Draw, Rise, Settlement};
use crate::ledger::{Account, Reading, WorkingSet};
use crate::store::bulk::{self, Found};
use crate::store::parts::Parts;
use crate::store::query::{self, from_json_or_empty, row};
use crate::store::recount::recount;
use crate::store::tables::keys::ByTeam;
use crate::store::tables::{accounts, grants, settlements};
use crate::values::amount::Amount;
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::grant::{Grant, GrantNumber, GrantOptions, USUAL_PRIORITY, Voided};
use crate::values::metric::Metric;
use crate::values::names::{AccountId, Key, MetricId, UserId};
use crate::values::units::Units;

row! {
    struct OldAccount { metric_id: i64, user_id: String }
}

row! {
    struct OldGrant { key: String, units: String, created_at: i64, details: String }
}

row! {
    struct Paying { metric_id: i64, user_id: String, end_id: String, start_at: i64, end_at: i64 }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    effective_at: Option<Micros>,
    expires_at: Option<Micros>,
    priority: Option<u8>,
    description: String,
    voided: bool,
    ordinal: i64,
    draws: Vec<OldDraw>,
    /// What holds had set aside.
    aside: std::collections::BTreeMap<Micros, Units>,
}

#[derive(Deserialize)]
struct OldDraw {
    units: Units,
}

/// What grants have spent, as it is put down to the times that it paid for.
pub struct Spending<'a> {
    page: &'a Page<'a>,
    metric: &'a Metric,
    user: &'a UserId,
    /// Each with what is still to be put down, in the order in which they pay.
    grants: Vec<(&'a Grant, Amount)>,
}

/// A wallet's settlements follow its periods, in a later step.
pub async fn grants(page: &mut Page<'_>) -> Result<()> {
    let rows: Vec<OldAccount> = page.read("accounts", &["metric_id", "user_id"], &[], 500).await?;
    let found = bulk::find(page.on, "meter_old_grants", rows.clone()).await?;
    let found =
        bulk::by_place(rows.len(), found, |row: OldGrant| Ok((from_json_or_empty::<Details>(&row.details)?, row)))?;
    let catalog = Arc::new(Catalog::new(page.catalog.all().cloned(), Arc::default(), page.catalog.version, 0));
    for (row, mut old) in rows.into_iter().zip(found).filter(|(_, old)| !old.is_empty()) {
        let Some(metric) = catalog.get(MetricId(row.metric_id)) else { continue };
        let id = AccountId { metric: metric.id, user: UserId::trusted(row.user_id) };
        let mut set = WorkingSet::new(catalog.clone(), page.now, 0);
        set.want_account(&id, Reading::NONE);
        let mut stored = accounts::load(page.on, set.readings.keys().collect()).await?;
        let root = stored.get(&AccountId::new(metric.id, &metric.payer(&id.user)));
        let calendar = metric.quota().calendar(root.and_then(|root| root.terms.as_ref()));
        let until = frozen_until(page, metric, &id.user).await?;
        old.sort_by_key(|(details, row)| (row.created_at, details.ordinal));
        let grant = |(number, (details, row)): (_, (Details, OldGrant))| {
            let Details { effective_at, expires_at, priority, description, voided, draws, aside, .. } = details;
            let settled = Amount::from(draws.iter().map(|draw| draw.units).sum::<Units>());
            Ok(Grant {
                key: Key::trusted(row.key),
                number: GrantNumber(number),
                usual_expiry: None,
                withdrawn: Amount::ZERO,
                units: row.units.parse()?,
                created_at: row.created_at,
                options: GrantOptions {
                    effective_at,
                    expires_at,
                    priority: priority.unwrap_or(USUAL_PRIORITY),
                    description,
                },
                covers_from: effective_at.unwrap_or(calendar.window(row.created_at).start),
                voided: voided
                    .then(|| Voided { at: page.now, kept: settled + aside.into_values().sum::<Units>().into() }),
                settled,
                settled_until: until,
            })
        };
        let all = (0..).zip(old).map(grant).collect::<Result<Vec<_>>>()?;
        grants::save(page.on, all.iter().map(|grant| (&id, grant)).collect()).await?;
        let account = stored.entry(id.clone()).or_default();
        (account.grants.count, account.grants.units) = (all.len() as u32, all.iter().map(|grant| grant.units).sum());
        accounts::save(page.on, vec![(&id, account)]).await?;
        if !metric.is_wallet() {
            set.readings.insert(id.clone(), Reading { is_read: true, ..Reading::at(0) });
            let uncounted = set.open(stored);
            recount(page.on, page.own_prices, &mut set, &uncounted).await?;
            freeze_windows(page, &set, &id, &all, until).await?;
        }
    }
    Ok(())
}

/// All that its grants have paid for is before this.
async fn frozen_until(page: &Page<'_>, metric: &Metric, user: &UserId) -> Result<Micros> {
    let ByTeam { user_id, end_id, .. } = ByTeam::new(user, metric.definition.nested);
    let select =
        "SELECT coalesce(max(at), 0) FROM meter_old_payments WHERE metric_id = $1 AND user_id >= $2 AND user_id < $3";
    let last: Option<Micros> =
        query::first(page.on, select, [metric.id.0.into(), user_id.into(), end_id.into()]).await?;
    Ok(last.unwrap_or(0).max(page.now) + 1)
}

/// For an account whose grants pay after an allowance.
async fn freeze_windows(page: &Page<'_>, set: &WorkingSet, id: &AccountId, all: &[Grant], until: Micros) -> Result<()> {
    let open = &set.accounts[id];
    let Some(balance) = &open.account.balance else { return Ok(()) };
    let costs = balance.costs(&open.rules, false).into_iter().enumerate().filter(|(_, cost)| cost.at < until);
    let mut spending = Spending::new(page, &open.rules.metric, &id.user, all);
    let mut frozen = Vec::new();
    for costs in costs.collect::<Vec<_>>().chunk_by(|(_, a), (_, b)| a.window == b.window) {
        let (window, allowance) = (costs[0].1.window, costs[0].1.allowance);
        let span = Window { end: window.end.min(until), ..window };
        let slices: Vec<_> = costs
            .iter()
            .map(|(place, cost)| (balance.range(*place).within(span).unwrap_or(span), cost.amount))
            .collect();
        let (draws, _) = spending.draws(span, &slices).await?;
        let owed = slices.iter().map(|(_, cost)| *cost).sum::<Amount>() - draws.iter().map(|draw| draw.amount).sum();
        // The allowance came first, so a void undoes it last.
        let allowed = allowance.map_or(owed, |allowance| allowance.min(owed));
        let rises = [Rise { money: allowed, draws: Vec::new() }, Rise { money: owed - allowed, draws }];
        // Under `prepaid`, any grant has always paid whatever was over.
        let open_to = Some(GrantNumber(if window == Window::ENDLESS { 0 } else { all.len() as u64 }));
        let rises = rises.into_iter().filter(|rise| *rise != Rise::default()).collect();
        frozen.push(Settlement { rises, open_to, ..Settlement::new(span) });
    }
    settlements::add(page.on, frozen.iter().map(|settlement| (id, settlement)).collect()).await?;
    accounts::save(page.on, vec![(id, &Account { balance: None, ..open.account.clone() })]).await
}

impl<'a> Spending<'a> {
    pub fn new(page: &'a Page<'a>, metric: &'a Metric, user: &'a UserId, grants: &'a [Grant]) -> Self {
        let mut grants: Vec<_> = grants.iter().map(|grant| (grant, grant.settled)).collect();
        grants.sort_by_key(|(grant, _)| grant.precedence());
        Self { page, metric, user, grants }
    }

    /// The draws of a span, given the cost of each of its slices, and what was paid in it. They are less than that where
    /// an event had been charged more than it costs.
    pub async fn draws(&mut self, span: Window, slices: &[(Window, Amount)]) -> Result<(Vec<Draw>, Amount)> {
        let paid = self.paid([span].into_iter().chain(slices.iter().map(|(range, _)| *range))).await?;
        let mut rest = paid[0].max(Amount::ZERO);
        let mut taken = vec![Amount::ZERO; slices.len()];
        // A payment could be timed a little apart from the usage that it was for.
        for is_in_place in [true, false] {
            for (((_, cost), &paid), taken) in slices.iter().zip(&paid[1..]).zip(&mut taken) {
                let more = if is_in_place { paid.min(*cost) } else { *cost }.saturating_sub(*taken).min(rest);
                (*taken, rest) = (*taken + more, rest - more);
            }
        }
        let mut draws = Vec::<Draw>::new();
        for (&(range, _), mut due) in slices.iter().zip(taken) {
            for must_cover in [true, false] {
                for (grant, left) in
                    self.grants.iter_mut().filter(|(it, _)| !must_cover || it.covers().contains(range.start))
                {
                    let amount = due.min(*left);
                    (due, *left) = (due - amount, *left - amount);
                    match draws.iter_mut().find(|draw| draw.grant == grant.number) {
                        _ if amount.is_zero() => {}
                        Some(draw) => (draw.amount, draw.covers.end) = (draw.amount + amount, range.end),
                        None => draws.push(Draw { grant: grant.number, amount, covers: range }),
                    }
                }
            }
        }
        Ok((draws, paid[0]))
    }

    async fn paid(&self, ranges: impl Iterator<Item = Window>) -> Result<Vec<Amount>> {
        let key = |Window { start, end }| {
            let ByTeam { user_id, end_id, .. } = ByTeam::new(self.user, self.metric.definition.nested);
            Paying { metric_id: self.metric.id.0, user_id, end_id, start_at: start, end_at: end }
        };
        let keys: Vec<_> = ranges.map(key).collect();
        let mut paid = vec![Amount::ZERO; keys.len()];
        let users = if self.metric.definition.nested {
            ">= given.user_id AND stored.user_id < given.end_id"
        } else {
            "= given.user_id"
        };
        let condition = format!(
            "stored.metric_id = given.metric_id AND stored.user_id {users} AND stored.payer = given.user_id \
             AND stored.at >= given.start_at AND stored.at < given.end_at"
        );
        let join = bulk::join(self.page.on, "meter_old_payments", "stored", &condition);
        let select =
            |given: &str| format!("SELECT {}, given.place FROM {given} {join} GROUP BY given.place", Parts::SUMS);
        for Found::<Parts> { place, row } in bulk::select(self.page.on, keys, select).await? {
            let sum = row.sum();
            paid[place] = sum.direction.signed(Amount::from(sum.size));
        }
        Ok(paid)
    }
}
