//! Users' own prices, each parsed once for each of its versions.

use std::collections::HashSet;
use std::sync::Arc;

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Connection;

use super::tables::own_prices;
use super::tables::profiles::{self, ProfileRow, Selection};
use crate::billing::Profile;
use crate::ledger::OwnPrices;
use crate::values::history::PriceHistory;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId, Whose};
use crate::values::package::Packages;

const MAX_BYTES: u64 = 256 << 20;
/// So that little of their text is held at a time.
const READ_AT_ONCE: usize = 32;

#[derive(Clone)]
pub struct PriceCache(moka::sync::Cache<AccountId, Versioned>);

#[derive(Clone)]
struct Versioned {
    version: Micros,
    prices: Arc<PriceHistory>,
}

impl Default for PriceCache {
    fn default() -> Self {
        let weight = |_: &AccountId, known: &Versioned| (200 + known.prices.bytes()).try_into().unwrap_or(u32::MAX);
        Self(moka::sync::Cache::builder().max_capacity(MAX_BYTES).weigher(weight).build())
    }
}

impl PriceCache {
    /// Adds the prices that hold for each of these users under its metric.
    pub async fn load(
        &self,
        on: &impl Connection,
        wanted: Vec<(&Metric, &UserId)>,
        into: &mut OwnPrices,
    ) -> Result<()> {
        let wanted = wanted.into_iter().filter(|(metric, _)| metric.has_own_prices());
        let ids: HashSet<_> =
            wanted.map(|(metric, user)| AccountId { metric: metric.id, user: metric.payer(user) }).collect();
        self.load_accounts(on, ids.into_iter().filter(|id| !into.histories.contains_key(id)).collect(), into).await
    }

    /// All that prices some usage of a metric besides its own prices. It holds only the timelines that do.
    pub async fn of(
        &self,
        on: &impl Connection,
        packages: &Arc<Packages>,
        metric: &Metric,
        whose: &Whose,
    ) -> Result<OwnPrices> {
        let mut prices = self.histories(on, metric, whose).await?;
        if !packages.any_offer(|offer| offer.price(metric.id).is_some()) {
            return Ok(prices);
        }
        let mut keep = |row: ProfileRow| {
            let Profile { user, subscriber, .. } = row.profile(packages)?;
            let timeline = subscriber.map(|it| it.timeline).filter(|timeline| timeline.prices(metric.id).is_some());
            prices.timelines.extend(timeline.map(|timeline| (user, timeline)));
            Ok(false)
        };
        match whose {
            Whose::User(user) | Whose::Team(user) => {
                _ = profiles::find(on, &metric.payer(user)).await?.map(&mut keep).transpose()?
            }
            Whose::Everyone => _ = Selection { only_subscribers: true, ..Selection::default() }.any(on, keep).await?,
        }
        Ok(prices)
    }

    /// Users' own prices alone.
    pub async fn histories(&self, on: &impl Connection, metric: &Metric, whose: &Whose) -> Result<OwnPrices> {
        let mut prices = OwnPrices::default();
        match whose {
            Whose::User(user) | Whose::Team(user) => self.load(on, vec![(metric, user)], &mut prices).await?,
            Whose::Everyone if metric.has_own_prices() => {
                self.load_accounts(on, own_prices::accounts(on, metric.id).await?, &mut prices).await?;
            }
            Whose::Everyone => {}
        }
        Ok(prices)
    }

    pub fn put(&self, id: AccountId, version: Micros, prices: Arc<PriceHistory>) {
        self.0.insert(id, Versioned { version, prices });
    }

    async fn load_accounts(&self, on: &impl Connection, ids: Vec<AccountId>, into: &mut OwnPrices) -> Result<()> {
        let mut unknown = Vec::new();
        for (id, version) in own_prices::versions(on, ids).await? {
            match self.0.get(&id).filter(|known| known.version == version) {
                Some(known) => drop(into.histories.insert(id, known.prices)),
                None => unknown.push(id),
            }
        }
        for ids in unknown.chunks(READ_AT_ONCE) {
            for (id, version, prices) in own_prices::read(on, ids).await? {
                let prices = Arc::new(prices);
                self.put(id.clone(), version, prices.clone());
                into.histories.insert(id, prices);
            }
        }
        Ok(())
    }
}
