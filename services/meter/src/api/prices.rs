//! The prices of a metric, or of one of its users, over time.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use snug_api::principal::Principal;
use snug_api::zone::instant;
use snug_api::{Audit, Editor, Error, Result};
use snug_base::time::Micros;
use snug_proto::meter::{
    self as proto, CreatePriceRequest, CreatePriceResponse, DatedPrice, DeletePriceRequest, DeletePriceResponse,
    ListPricesRequest, ListPricesResponse,
};

use super::abridge::abridge;
use super::access::acting_for;
use super::tariffs::{price_message, tariff};
use crate::engine::{Engine, price_check, retention};
use crate::store::DryRun;
use crate::values::catalog::Catalog;
use crate::values::history::{Dated, PriceHistory};
use crate::values::metric::{Definition, Metric};
use crate::values::money::Currency;
use crate::values::names::{UserId, Whose};
use crate::values::price_change::{PriceChange, PriceChanged, no_such_price};
use crate::values::tariff::Tariff;

/// A price as an admin writes it.
struct NewPrice {
    user: Option<UserId>,
    from: Option<Micros>,
    tariff: Tariff,
}

impl NewPrice {
    /// One that names no currency is in `usual`.
    fn new(price: DatedPrice, usual: &Currency) -> Result<Self> {
        let DatedPrice { effective_from, user_id, per_unit, currency, rules, steps, mode, factor, .. } = price;
        let tariff = tariff(proto::Price { per_unit, currency, rules, steps, mode, factor }, usual)?;
        user_id.as_ref().map_or_else(|| tariff.check_last(), |_| Ok(()))?;
        Ok(Self {
            tariff,
            user: user_id.map(|id| UserId::parse("user_id", id)).transpose()?,
            from: instant("effective_from", effective_from)?,
        })
    }
}

/// Checks a price without a server, and gives it as one would store it.
pub fn normalise_price(price: DatedPrice) -> Result<DatedPrice> {
    let NewPrice { user, from, tariff } = NewPrice::new(price, &Currency::default())?;
    Ok(message(user.as_ref(), Dated { from, tariff: Some(&tariff) }))
}

pub async fn create(engine: &Engine, admin: &Editor, request: CreatePriceRequest) -> Result<CreatePriceResponse> {
    let usual = engine.catalog.fresh().await?.named(&request.metric)?.currency(engine.clock.now());
    let NewPrice { user, from, tariff } = NewPrice::new(request.price.unwrap_or_default(), &usual)?;
    let set = PriceChange::Set { from, tariff: tariff.clone() };
    let PriceChanged { start, etag } = change(engine, admin, &request.metric, user.as_ref(), set).await?;
    let price = message(user.as_ref(), Dated { from: start, tariff: Some(&tariff) });
    Ok(CreatePriceResponse { price: Some(DatedPrice { etag: etag.into(), ..price }) })
}

pub async fn list(engine: &Engine, caller: &Principal, request: ListPricesRequest) -> Result<ListPricesResponse> {
    let user = (!request.user_id.is_empty()).then(|| acting_for(caller, request.user_id)).transpose()?;
    let metric = engine.catalog.get(&request.metric).await?;
    let etag = metric.etag(engine.clock.now()).into();
    let Some(user) = user else {
        return Ok(ListPricesResponse {
            prices: metric.prices.all().map(|dated| message(None, dated)).collect(),
            etag,
        });
    };
    let own = engine.catalog.own_prices.histories(engine.sql.reader(), &metric, &Whose::User(user.clone())).await?;
    let own = own.histories.iter().filter(|(id, _)| id.user == user).flat_map(|(_, prices)| prices.all());
    Ok(ListPricesResponse { prices: own.map(|dated| message(Some(&user), dated)).collect(), etag })
}

pub async fn delete(engine: &Engine, admin: &Editor, request: DeletePriceRequest) -> Result<DeletePriceResponse> {
    let PriceId { user, from } = PriceId::parse(&request.id).ok_or_else(no_such_price)?;
    let changed = change(engine, admin, &request.metric, user.as_ref(), PriceChange::Delete { from }).await?;
    Ok(DeletePriceResponse { deleted: true, etag: changed.etag.into() })
}

/// Adds one of a metric's prices in a dry run, or deletes it.
pub(super) async fn try_out(
    engine: &Engine,
    run: &mut DryRun<'_>,
    proto::Change { delete, price, metric_name, .. }: proto::Change,
) -> Result<()> {
    let (price, metric) = (price.unwrap_or_default(), run.catalog.named(&metric_name)?);
    let (user, change) = if delete {
        let PriceId { user, from } = PriceId::parse(&price.id).ok_or_else(no_such_price)?;
        (user, PriceChange::Delete { from })
    } else {
        let NewPrice { user, from, tariff } = NewPrice::new(price, &metric.currency(run.now))?;
        (user, PriceChange::Set { from, tariff })
    };
    if user.is_some() {
        return Err(Error::invalid("a dry run takes a metric's prices, and not a user's own"));
    }
    check(engine, &run.catalog, metric, None, &change).await?;
    run.update(&metric_name, |metric: &Metric, catalog: &Catalog, now| edit(metric, catalog, now, change, &mut None))
        .await
}

async fn change(
    engine: &Engine,
    admin: &Editor,
    name: &str,
    user: Option<&UserId>,
    change: PriceChange,
) -> Result<PriceChanged> {
    let checked = || async {
        let catalog = engine.catalog.fresh().await?;
        check(engine, &catalog, catalog.named(name)?, user, &change).await
    };
    retention::read(engine, checked).await?;
    let audit = Audit::new(admin, "meter price", name);
    let describe = |before: Option<&PriceHistory>, after: Option<&PriceHistory>| match before.zip(after) {
        Some((before, after)) => described(audit, user, before, after),
        None => audit,
    };
    if let Some(user) = user {
        return engine.catalog.change_own_prices(admin, name, user, change, describe).await;
    }
    let describe = |before: Option<&Metric>, after: Option<&Metric>| {
        describe(before.map(|it| &*it.prices), after.map(|it| &*it.prices))
    };
    let mut start = None;
    let edit = |metric: &Metric, catalog: &Catalog, now| edit(metric, catalog, now, change, &mut start);
    let metric = engine.catalog.update(admin, name, edit, describe).await?;
    Ok(PriceChanged { start, etag: metric.etag(metric.updated_at) })
}

/// A new price stands beside the one that held at its start until now.
fn described(audit: Audit, user: Option<&UserId>, before: &PriceHistory, after: &PriceHistory) -> Audit {
    let start = |dated: &Dated<'_>| dated.from.unwrap_or(Micros::MIN);
    let is_in = |history: &PriceHistory, dated: &Dated<'_>| {
        let found = history.at(start(dated));
        (found.from, found.tariff) == (dated.from, dated.tariff)
    };
    let added = after.all().find(|dated| !is_in(before, dated));
    let removed = before.all().find(|dated| !is_in(after, dated));
    let replaced = added.map(|added| before.at(start(&added))).filter(|dated| dated.tariff.is_some());
    // A price that is written again as it was is on both sides.
    let same = after.all().next_back().filter(|_| added.is_none() && removed.is_none());
    let [mut before, mut after] =
        [removed.or(replaced).or(same), added.or(same)].map(|it| it.map(|it| message(user, it)));
    let is_abridged = abridge(before.as_mut().map(|it| &mut it.rules), after.as_mut().map(|it| &mut it.rules));
    Audit { is_abridged, user_id: user.map(String::from).unwrap_or_default(), ..audit }.change(before, after)
}

/// It can read much usage, so it comes before the transaction.
async fn check(
    engine: &Engine,
    catalog: &Catalog,
    metric: &Metric,
    user: Option<&UserId>,
    change: &PriceChange,
) -> Result<()> {
    user.map_or(Ok(()), |user| metric.check_root(user, "a price of its own"))?;
    change.check(metric, catalog)?;
    price_check::check(engine, catalog, metric, user, change).await
}

/// Sets `start` to the price's.
fn edit(
    metric: &Metric,
    catalog: &Catalog,
    now: Micros,
    change: PriceChange,
    start: &mut Option<Micros>,
) -> Result<(Definition, Arc<PriceHistory>)> {
    change.check(metric, catalog)?;
    let mut prices = metric.prices.clone();
    *start = change.apply(Arc::make_mut(&mut prices), now)?;
    Ok((metric.definition.clone(), prices))
}

fn message(user: Option<&UserId>, Dated { from, tariff }: Dated<'_>) -> DatedPrice {
    let proto::Price { per_unit, currency, rules, steps, mode, factor } = tariff.map(price_message).unwrap_or_default();
    let id = PriceId { user: user.cloned(), from }.text();
    let effective_from = from.and_then(snug_proto::timestamp);
    let user_id = user.map(String::from);
    DatedPrice { id, effective_from, user_id, per_unit, currency, rules, steps, mode, factor, etag: String::new() }
}

/// A price is known by whose it is and when it starts, so its id says just that.
struct PriceId {
    user: Option<UserId>,
    from: Option<Micros>,
}

impl PriceId {
    const OPENING: &str = "first";

    fn text(&self) -> String {
        let from = self.from.map_or(Self::OPENING.to_owned(), |from| from.to_string());
        let user = self.user.as_ref().map(|user| format!("_{}", BASE64_URL_SAFE_NO_PAD.encode(user.as_ref())));
        format!("price_{from}{}", user.unwrap_or_default())
    }

    fn parse(text: &str) -> Option<Self> {
        let rest = text.strip_prefix("price_")?;
        let (from, user) = rest.split_once('_').map_or((rest, None), |(from, user)| (from, Some(user)));
        let decode = |user| UserId::parse("", String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(user).ok()?).ok()?).ok();
        let user = if let Some(user) = user { Some(decode(user)?) } else { None };
        Some(Self { user, from: if from == Self::OPENING { None } else { Some(from.parse().ok()?) } })
    }
}
