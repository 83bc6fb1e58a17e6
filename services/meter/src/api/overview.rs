//! All that a page about one user shows. It is one call, since each call spends its caller's platform budget.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::try_join_all;
use snug_api::principal::{Principal, Scope};
use snug_api::{Code, Result};
use snug_base::time::Micros;
use snug_proto::meter::{
    self as proto, CheckRequest, CheckResponse, GetOverviewRequest, GetOverviewResponse, GetSenderRequest,
    GetUsageRequest, ListRefusalsRequest, ListStatementsRequest, UserBudget,
};

use super::access::acting_for;
use super::offers::version_message;
use super::profiles::customer_shown;
use super::statement_lines::unsaved_message;
use super::{charges, check, grants, reads, refusals, sender, statements};
use crate::billing::{Held, Profile};
use crate::engine::{Engine, cycles};
use crate::store::tables::statements::last_currency;
use crate::store::tables::{accounts, profiles};
use crate::values::catalog::Catalog;
use crate::values::metric::Metric;
use crate::values::money::Currency;
use crate::values::names::{AccountId, MetricId, UserId};

const MAX_BUDGETS: usize = 100;
const LEAST_UNITS: &str = "0.000000001";
const REFUSALS_SHOWN: i64 = 20;

pub async fn get(engine: &Engine, caller: &Principal, request: GetOverviewRequest) -> Result<GetOverviewResponse> {
    let (user, on, now) = (acting_for(caller, request.user_id)?, engine.sql.reader(), engine.clock.now());
    let row = profiles::find(on, &user).await?;
    let accounts = accounts::of_users(on, &[&user]).await?.remove(0);
    let catalog = engine.catalog.fresh().await?;
    let profile = row.map(|row| row.profile(&catalog.packages)).transpose()?;
    let user_id = || user.to_string();
    let first_page = ListStatementsRequest { user_id: user_id(), ..Default::default() };
    let statements = statements::list(engine, caller, first_page).await?;
    let first_page = ListRefusalsRequest { user_id: user_id(), page_size: Some(REFUSALS_SHOWN), ..Default::default() };
    let refusals = match caller.has(Scope::MeterDelegate) {
        true => Some(refusals::list(engine, caller, first_page).await?),
        false => None,
    };
    let was_refused = refusals.as_ref().is_some_and(|page| !page.refusals.is_empty());
    if profile.is_none() && accounts.is_empty() && statements.total == 0 && !was_refused {
        return Err(Code::NotFound.because(format!("there is no customer or user {:?}", user.as_ref())));
    }

    let timeline = profile.as_ref().and_then(Profile::timeline);
    let held = profile.as_ref().and_then(|profile| held_by(profile, now));
    let credited = held.iter().flat_map(|held| &held.offer.credits).map(|credit| credit.metric.id);
    let metrics = shown(&catalog, accounts.iter().map(|(metric, _)| *metric).chain(credited));
    let has_grants = |metric: MetricId| {
        let is_credited = |held: Held<'_>| held.offer.credits.iter().any(|credit| credit.metric.id == metric);
        accounts.iter().any(|(id, account)| *id == metric && account.grants.count > 0)
            || timeline.is_some_and(|timeline| timeline.versions().any(is_credited))
    };
    let outlines = metrics.iter().map(|metric| budget(engine, caller, &catalog, metric, &user, has_grants(metric.id)));
    let mut budgets = try_join_all(outlines.collect::<Vec<_>>()).await?;
    // One at a time, since each is a long read.
    for (budget, metric) in budgets.iter_mut().zip(&metrics) {
        if let Some(check) = budget.check.as_mut().filter(|_| !metric.definition.adds_up()) {
            check.current_usage = usage_in_window(engine, caller, metric, &user, check).await?;
        }
    }
    let billed_to = charges::payer(engine, on, &user).await?;
    let (upcoming, currency) = if billed_to == user {
        (cycles::upcoming(engine, &user).await?, package_currency(profile.as_ref(), now))
    } else {
        let team = profiles::find(on, &billed_to).await?.map(|row| row.profile(&catalog.packages)).transpose()?;
        (Vec::new(), package_currency(team.as_ref(), now))
    };
    let currency = if currency.is_some() { currency } else { last_currency(on, &billed_to).await? };
    let currency = currency.or_else(|| Some(upcoming.first()?.currency.clone())).unwrap_or_default();
    let unpriced = |held: Held<'_>| proto::Package {
        prices: BTreeMap::new(),
        ..version_message(held.package, held.choice.version)
    };
    Ok(GetOverviewResponse {
        user_id: user_id(),
        as_of: snug_proto::timestamp(now),
        customer: profile.as_ref().map(|profile| customer_shown(caller, profile, now)),
        package: held.map(unpriced),
        budgets,
        upcoming: upcoming.iter().map(unsaved_message).collect(),
        statements: Some(statements),
        refusals,
        sender: sender::get(engine, caller, GetSenderRequest {}).await?.sender,
        billed_to: billed_to.to_string(),
        currency: currency.name().into(),
    })
}

/// That of the package that it is on.
fn package_currency(profile: Option<&Profile>, now: Micros) -> Option<Currency> {
    Some(held_by(profile?, now)?.offer.currency.clone())
}

fn held_by(profile: &Profile, now: Micros) -> Option<Held<'_>> {
    profile.timeline()?.held(profile.present(now))
}

/// Some metrics and the budgets that they feed, by name.
fn shown(catalog: &Catalog, metrics: impl Iterator<Item = MetricId>) -> Vec<&Arc<Metric>> {
    let with_budgets = metrics.flat_map(|id| catalog.feeds(id).0.iter().copied().chain([id]));
    let live = with_budgets.filter_map(|id| catalog.get(id)).filter(|metric| !metric.links.is_retired);
    BTreeMap::from_iter(live.map(|metric| (&metric.name, metric))).into_values().take(MAX_BUDGETS).collect()
}

async fn budget(
    engine: &Engine,
    caller: &Principal,
    catalog: &Catalog,
    metric: &Metric,
    user: &UserId,
    has_grants: bool,
) -> Result<UserBudget> {
    let ask = |planned_units: &str| {
        let (metric, planned_units) = (metric.name.clone(), planned_units.into());
        check::check(engine, caller, CheckRequest { metric, user_id: user.into(), planned_units, ..Default::default() })
    };
    let mut check = ask("0").await?;
    if check.blocked_by.is_none() && metric.payer(user) != *user {
        // It fails where units have no price without their dimensions. The budget's own row then says it.
        check.blocked_by = ask(LEAST_UNITS).await.ok().and_then(|least| least.blocked_by);
    }
    let credit = match has_grants {
        true => Some(grants::live(engine, &AccountId::new(metric.id, user)).await?),
        false => None,
    };
    Ok(UserBudget {
        metric: metric.name.clone(),
        description: metric.definition.description.clone(),
        unit: metric.definition.unit.clone(),
        currency: metric.measure().and_then(|measure| measure.currency()).map(|it| it.name().into()),
        feeds: catalog.budgets(catalog.feeds(metric.id)).map(|budget| budget.name.clone()).collect(),
        check: Some(check),
        credit_remaining: credit.as_ref().map(|credit| credit.remaining.into()).unwrap_or_default(),
        grants: credit.map(|credit| credit.grants).unwrap_or_default(),
    })
}

/// A check counts only usage that adds up.
async fn usage_in_window(
    engine: &Engine,
    caller: &Principal,
    metric: &Metric,
    user: &UserId,
    check: &CheckResponse,
) -> Result<String> {
    let from = check.window_start.map(|start| start.to_string()).unwrap_or_default();
    let request = GetUsageRequest { metric: metric.name.clone(), user_id: user.into(), from, ..Default::default() };
    Ok(reads::usage(engine, caller, request).await?.total)
}
