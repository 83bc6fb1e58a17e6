//! The accepted events.

use sea_orm::DatabaseTransaction;
use snug_runtime::Result;

use super::lookup::{self, ByKey};
use crate::ledger::{Account, Recorded};
use crate::store::bulk;
use crate::store::query::row;
use crate::values::calendar::Window;
use crate::values::dimensions::Dimensions;
use crate::values::event::{Event, Rank};
use crate::values::names::{AccountId, Key};
use crate::values::price::Price;

pub const TABLE: &str = "meter_events";

row! {
    struct EventRow {
        metric_id: i64,
        user_id: String,
        key: String,
        at: i64,
        window_start: i64,
        window_end: i64,
        units: String,
        dimensions: String,
        price: String,
        rank: String,
        voided: i64,
    }
}

impl EventRow {
    fn new(account: &AccountId, Recorded { event, window, price, rank, voided }: &Recorded) -> Self {
        Self {
            metric_id: account.metric.0,
            user_id: account.user.to_string(),
            key: event.key.to_string(),
            at: event.at,
            window_start: window.start,
            window_end: window.end,
            units: event.units.to_string(),
            dimensions: event.dimensions.stored(),
            price: Price::stored(price.as_ref()),
            rank: rank.0.clone(),
            voided: (*voided).into(),
        }
    }

    fn recorded(self) -> Result<Recorded> {
        let event = Event {
            key: Key::trusted(self.key),
            at: self.at,
            units: self.units.parse()?,
            dimensions: Dimensions::from_stored(&self.dimensions),
            allow_overage: false,
        };
        Ok(Recorded {
            event,
            window: Window { start: self.window_start, end: self.window_end },
            price: Price::from_stored(&self.price)?,
            rank: Rank(self.rank),
            voided: self.voided != 0,
        })
    }
}

pub async fn load(transaction: &DatabaseTransaction, accounts: &mut [Account]) -> Result<()> {
    let keys = |account: &Account| account.events.wanted().map(|key| ByKey::new(&account.id, key)).collect();
    let receive = |account: &mut Account, row: EventRow| {
        let recorded = row.recorded()?;
        account.events.found(recorded.event.key.clone(), recorded);
        Ok(())
    };
    lookup::load(transaction, TABLE, accounts, keys, receive).await?;
    accounts.iter_mut().for_each(|account| account.events.found_no_more());
    Ok(())
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut new = Vec::new();
    let mut voided = Vec::new();
    for Account { id, events, .. } in accounts {
        for changed in events.changed() {
            let rows = if changed.stored { &mut voided } else { &mut new };
            rows.push(EventRow::new(id, changed.value));
        }
    }
    // A plain insert, so that the key's index would refuse a second copy even if the lock had failed.
    bulk::insert(transaction, TABLE, new, "").await?;
    bulk::insert(transaction, TABLE, voided, "ON CONFLICT (metric_id, user_id, key) DO UPDATE SET voided = 1").await
}
