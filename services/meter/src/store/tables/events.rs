//! The accepted events.

use std::ops::Range;

use sea_orm::DatabaseTransaction;
use serde::{Deserialize, Serialize};
use snug_runtime::Result;
use snug_runtime::sql::Scan;
use snug_runtime::time::Micros;

use super::lookup::{self, ByKey};
use crate::ledger::{Account, Recorded};
use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, from_json_or_empty, row, to_json_or_empty};
use crate::values::calendar::Window;
use crate::values::dimensions::Dimensions;
use crate::values::event::{Event, Rank};
use crate::values::names::{AccountId, Key, MetricId, UserId, Whose};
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
        allow_overage: i64,
        /// JSON, or empty.
        funding: String,
    }
}

impl EventRow {
    fn new(account: &AccountId, Recorded { event, window, price, rank, voided, funding }: &Recorded) -> Result<Self> {
        Ok(Self {
            metric_id: account.metric.0,
            user_id: account.user.to_string(),
            key: event.key.to_string(),
            at: event.at,
            window_start: window.start,
            window_end: window.end,
            units: event.units.to_string(),
            dimensions: event.dimensions.stored(),
            price: Price::stored(price.as_ref()).to_owned(),
            rank: rank.0.clone(),
            voided: (*voided).into(),
            allow_overage: event.allow_overage.into(),
            funding: to_json_or_empty(funding)?,
        })
    }

    fn recorded(self) -> Result<Recorded> {
        let event = Event {
            key: Key::trusted(self.key),
            at: self.at,
            units: self.units.parse()?,
            dimensions: Dimensions::from_stored(&self.dimensions),
            allow_overage: self.allow_overage != 0,
        };
        Ok(Recorded {
            event,
            window: Window { start: self.window_start, end: self.window_end },
            price: Price::from_stored(&self.price)?,
            rank: Rank(self.rank),
            voided: self.voided != 0,
            funding: from_json_or_empty(&self.funding)?,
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
            rows.push(EventRow::new(id, changed.value)?);
        }
    }
    // A plain insert, so that the key's index would refuse a second copy even if the lock had failed.
    bulk::insert(transaction, TABLE, new, "").await?;
    bulk::insert(transaction, TABLE, voided, "ON CONFLICT (metric_id, user_id, key) DO UPDATE SET voided = 1").await
}

/// Which events to list.
pub struct Selection {
    pub metric: MetricId,
    pub whose: Whose,
    pub range: Range<Micros>,
    pub key: Option<Key>,
    pub after: Option<Position>,
    pub limit: i64,
}

/// An event's place in the list. It never changes, so no page repeats or misses one.
#[derive(Serialize, Deserialize)]
pub struct Position {
    pub at: Micros,
    pub user: UserId,
    pub key: Key,
}

pub struct Listed {
    pub user: UserId,
    pub recorded: Recorded,
}

/// Newest first.
pub async fn list(scan: &mut Scan, selection: Selection) -> Result<Vec<Listed>> {
    let Selection { metric, whose, range, key, after, limit } = selection;
    // One upper bound, since SQLite would seek to whichever came first.
    let end = after.as_ref().map_or(range.end, |after| range.end.min(after.at.saturating_add(1)));
    let mut parameters = Parameters::from([metric.0.into(), range.start.into(), end.into(), limit.into()]);
    let mut conditions = match key {
        Some(key) => format!("{} AND key = {}", parameters.only(&whose), parameters.add(key.as_ref())),
        None => format!("{} AND at >= 0", only(&whose, scan, &mut parameters)),
    };
    if let Some(Position { at, user, key }) = after {
        let at = parameters.add(at);
        let user = parameters.add(user.as_ref());
        let key = parameters.add(key.as_ref());
        conditions += &format!(" AND (at < {at} OR (user_id, key) < ({user}, {key}))");
    }
    let select = format!(
        "SELECT {} FROM {TABLE} WHERE metric_id = $1 AND at >= $2 AND at < $3 {conditions} \
         ORDER BY at DESC, user_id DESC, key DESC LIMIT $4",
        EventRow::columns()
    );
    let mut listed = Vec::new();
    let visit = |row: EventRow| {
        listed.push(Listed { user: UserId::trusted(row.user_id.clone()), recorded: row.recorded()? });
        Ok(())
    };
    query::each(scan, select, parameters, visit).await?;
    Ok(listed)
}

/// A condition for a query by time. PostgreSQL knows whether the user's events or the time's are fewer. SQLite does not,
/// and the `+` keeps it to the time's.
pub fn only(whose: &Whose, scan: &Scan, parameters: &mut Parameters) -> String {
    let condition = parameters.only(whose);
    if scan.is_postgres() { condition } else { condition.replace("user_id", "+user_id") }
}
