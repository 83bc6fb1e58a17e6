//! The accepted events.

use std::ops::Range;

use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use snug_runtime::Result;
use snug_runtime::sql::Scan;
use snug_runtime::time::Micros;

use super::keys::ByKey;
use crate::ledger::WorkingSet;
use crate::store::bulk::{self, Found};
use crate::store::query::{self, Parameters, Row, row};
use crate::values::dimensions::Dimensions;
use crate::values::event::{Event, Rank, Recorded};
use crate::values::names::{AccountId, Author, Key, MetricId, NAMELESS, UserId, Whose};
use crate::values::price::StoredPrice;
use crate::values::sources::Feeds;

pub const TABLE: &str = "meter_events";
const ALLOWS_OVERAGE: i64 = 1;
const BY_ITS_USER: i64 = 2;

row! {
    pub struct EventRow {
        customer: i64,
        metric_id: i64,
        user_id: String,
        key: String,
        at: i64,
        units: String,
        dimensions: String,
        price: String,
        feeds: String,
        ranking: String,
        voided: i64,
        flags: i64,
    }
}

impl EventRow {
    pub fn new(account: &AccountId, Recorded { event, author, price, feeds, rank, voided }: &Recorded) -> Self {
        Self {
            customer: account.user.customer().into(),
            metric_id: account.metric.0,
            user_id: String::from(&account.user),
            key: String::from(&event.key),
            at: event.at,
            units: event.units.into(),
            dimensions: event.dimensions.stored().to_owned(),
            price: price.0.clone(),
            feeds: feeds.stored(),
            ranking: rank.0.clone(),
            voided: (*voided).into(),
            flags: i64::from(event.allow_overage) * ALLOWS_OVERAGE + i64::from(*author == Author::User) * BY_ITS_USER,
        }
    }

    pub fn recorded(self) -> Result<Recorded> {
        let event = Event {
            key: Key::trusted(self.key),
            at: self.at,
            units: self.units.parse()?,
            dimensions: Dimensions::from_stored(self.dimensions),
            allow_overage: self.flags & ALLOWS_OVERAGE != 0,
        };
        Ok(Recorded {
            event,
            author: if self.flags & BY_ITS_USER == 0 { Author::Delegate } else { Author::User },
            price: StoredPrice(self.price),
            feeds: Feeds::from_stored(&self.feeds)?,
            rank: Rank(self.ranking),
            voided: self.voided != 0,
        })
    }
}

pub async fn load(on: &impl ConnectionTrait, set: &mut WorkingSet) -> Result<()> {
    let wanted = set.events.take_wanted();
    for Found { place, row } in bulk::find(on, TABLE, wanted.iter().map(ByKey::new).collect()).await? {
        set.events.found(wanted[place].clone(), EventRow::recorded(row)?);
    }
    Ok(())
}

pub async fn save(on: &impl ConnectionTrait, set: &WorkingSet) -> Result<()> {
    let [mut new, mut replacing] = [Vec::new(), Vec::new()];
    for changed in set.events.changed() {
        if changed.stored.is_some() { &mut replacing } else { &mut new }
            .push(EventRow::new(&changed.key.account, changed.value));
    }
    add(on, new).await?;
    bulk::insert(on, TABLE, replacing, &bulk::replacing("customer, metric_id, user_id, key", &EventRow::COLUMNS[4..]))
        .await
}

/// A plain insert, so that the key's index would refuse a second copy even if the lock had failed.
pub async fn add(on: &impl ConnectionTrait, rows: Vec<EventRow>) -> Result<()> {
    bulk::insert(on, TABLE, rows, "").await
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

/// Newest first, and without those of nameless members.
pub async fn list(scan: &mut Scan, selection: Selection) -> Result<Vec<Listed>> {
    let Selection { metric, whose, range, key, after, limit } = selection;
    // One upper bound, since SQLite would seek to whichever came first.
    let end = after.as_ref().map_or(range.end, |after| range.end.min(after.at.saturating_add(1)));
    let nameless = format!("%{NAMELESS}%");
    let mut parameters =
        Parameters::from([metric.0.into(), range.start.into(), end.into(), limit.into(), nameless.into()]);
    let mut conditions = match (key, &whose) {
        (Some(key), Whose::Everyone) => format!("AND metric_id > 0 AND key = {}", parameters.add(key.as_ref())),
        (Some(key), _) => format!("{} AND key = {}", parameters.only(&whose), parameters.add(key.as_ref())),
        (None, _) => only(&whose, scan, &mut parameters),
    };
    if let Some(Position { at, user, key }) = after {
        let at = parameters.add(at);
        let user = parameters.add(user.as_ref());
        let key = parameters.add(key.as_ref());
        conditions += &format!(" AND (at < {at} OR (user_id, key) < ({user}, {key}))");
    }
    let select = format!(
        "SELECT {} FROM {TABLE} WHERE metric_id = $1 AND at >= $2 AND at < $3 AND user_id NOT LIKE $5 {conditions} \
         ORDER BY at DESC, user_id DESC, key DESC LIMIT $4",
        EventRow::columns()
    );
    let mut listed = Vec::new();
    let visit = |row: EventRow| {
        listed.push(Listed { user: UserId::trusted(row.user_id.as_str()), recorded: row.recorded()? });
        Ok(())
    };
    query::each(scan, select, parameters, visit).await?;
    Ok(listed)
}

/// A condition for a query by time, with what its index needs.
pub fn only(whose: &Whose, scan: &Scan, parameters: &mut Parameters) -> String {
    match whose {
        Whose::User(_) => format!("{} AND at >= 0", parameters.only(whose)),
        // PostgreSQL knows whether the team's events or the time's are fewer. SQLite does not, and is kept to the time's.
        Whose::Team(_) if scan.is_postgres() => format!("{} AND at >= 0 AND metric_id > 0", parameters.only(whose)),
        Whose::Team(_) | Whose::Everyone => format!("{} AND metric_id > 0", parameters.only_ids(whose)),
    }
}
