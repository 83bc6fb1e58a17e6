//! The prices of a metric, or of one of its users, over time.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use snug_proto::meter::{
    self as proto, CreatePriceRequest, CreatePriceResponse, DatedPrice, DeletePriceRequest, DeletePriceResponse,
    ListPricesRequest, ListPricesResponse,
};
use snug_runtime::auth::Principal;
use snug_runtime::time::Micros;
use snug_runtime::zone::instant;
use snug_runtime::{Result, telemetry};

use super::access::acting_for;
use super::tariffs::{price_message, tariff};
use crate::engine::{Engine, price_guard};
use crate::values::catalog::Catalog;
use crate::values::history::Dated;
use crate::values::metric::Metric;
use crate::values::names::{UserId, Whose};
use crate::values::price_change::{PriceChange, no_such_price};

pub async fn create(engine: &Engine, admin: &Principal, request: CreatePriceRequest) -> Result<CreatePriceResponse> {
    let DatedPrice { effective_from, user_id, per_unit, currency, rules, steps, mode, .. } =
        request.price.unwrap_or_default();
    let usual = engine.catalog.fresh().await?.named(&request.metric)?.currency(engine.clock.now());
    let tariff = tariff(proto::Price { per_unit, currency, rules, steps, mode }, &usual)?;
    let user = user_id.map(|id| UserId::parse("user_id", id)).transpose()?;
    let set = PriceChange::Set { from: instant("effective_from", effective_from)?, tariff: tariff.clone() };
    let from = change(engine, &request.metric, user.as_ref(), set).await?;
    let price = message(user.as_ref(), Dated { from, tariff: Some(&tariff) });
    telemetry::audit(admin, "meter price", &request.metric, None, Some(&price));
    Ok(CreatePriceResponse { price: Some(price) })
}

pub async fn list(engine: &Engine, caller: &Principal, request: ListPricesRequest) -> Result<ListPricesResponse> {
    let user = (!request.user_id.is_empty()).then(|| acting_for(caller, request.user_id)).transpose()?;
    let metric = engine.catalog.get(&request.metric).await?;
    let Some(user) = user else {
        return Ok(ListPricesResponse { prices: metric.prices.all().map(|dated| message(None, dated)).collect() });
    };
    let own = engine.catalog.own_prices.of(engine.sql.reader(), &metric, &Whose::User(user.clone())).await?;
    let own = own.0.iter().filter(|(id, _)| id.user == user).flat_map(|(_, prices)| prices.all());
    Ok(ListPricesResponse { prices: own.map(|dated| message(Some(&user), dated)).collect() })
}

pub async fn delete(engine: &Engine, admin: &Principal, request: DeletePriceRequest) -> Result<DeletePriceResponse> {
    let PriceId { user, from } = PriceId::parse(&request.id).ok_or_else(no_such_price)?;
    change(engine, &request.metric, user.as_ref(), PriceChange::Delete { from }).await?;
    telemetry::audit(admin, "meter price", &request.metric, Some(&request.id), None);
    Ok(DeletePriceResponse { deleted: true })
}

/// Returns the price's start.
async fn change(engine: &Engine, name: &str, user: Option<&UserId>, change: PriceChange) -> Result<Option<Micros>> {
    let catalog = engine.catalog.fresh().await?;
    let metric = catalog.named(name)?;
    user.map_or(Ok(()), |user| metric.check_root(user, "a price of its own"))?;
    change.check(metric, &catalog)?;
    price_guard::check(engine, &catalog, metric, user, &change).await?;
    if let Some(user) = user {
        return engine.catalog.change_own_prices(name, user, change).await;
    }
    let mut start = None;
    let edit = |metric: &Metric, catalog: &Catalog, now| {
        change.check(metric, catalog)?;
        let mut prices = metric.prices.clone();
        start = change.apply(Arc::make_mut(&mut prices), now)?;
        Ok((metric.definition.clone(), prices))
    };
    engine.catalog.update(name, edit, |_: Option<&Metric>, _: Option<&Metric>| ()).await?;
    Ok(start)
}

fn message(user: Option<&UserId>, Dated { from, tariff }: Dated<'_>) -> DatedPrice {
    let proto::Price { per_unit, currency, rules, steps, mode } = tariff.map(price_message).unwrap_or_default();
    let id = PriceId { user: user.cloned(), from }.text();
    let effective_from = from.and_then(snug_proto::timestamp);
    DatedPrice { id, effective_from, user_id: user.map(String::from), per_unit, currency, rules, steps, mode }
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
