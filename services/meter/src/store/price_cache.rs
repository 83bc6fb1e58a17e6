//! Users' own prices, each parsed once for each of its versions.

use std::collections::HashSet;
use std::sync::Arc;

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Connection;

use super::tables::own_prices;
use crate::ledger::OwnPrices;
use crate::values::history::PriceHistory;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId, Whose};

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
        self.load_accounts(on, ids.into_iter().filter(|id| !into.0.contains_key(id)).collect(), into).await
    }

    pub async fn of(&self, on: &impl Connection, metric: &Metric, whose: &Whose) -> Result<OwnPrices> {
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
                Some(known) => drop(into.0.insert(id, known.prices)),
                None => unknown.push(id),
            }
        }
        for ids in unknown.chunks(READ_AT_ONCE) {
            for (id, version, prices) in own_prices::read(on, ids).await? {
                let prices = Arc::new(prices);
                self.put(id.clone(), version, prices.clone());
                into.0.insert(id, prices);
            }
        }
        Ok(())
    }
}
