//! The accepted events.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::{Connection, Scan};

use super::accounts;
use super::keys::ByKey;
use crate::ledger::WorkingSet;
use crate::store::bulk::{self, Found};
use crate::store::pages;
use crate::store::query::{Parameters, Row, row};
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

pub async fn load(on: &impl Connection, set: &mut WorkingSet) -> Result<()> {
    let wanted = set.events.take_wanted();
    for Found { place, row } in bulk::find(on, TABLE, wanted.iter().map(ByKey::new).collect()).await? {
        set.events.found(wanted[place].clone(), EventRow::recorded(row)?);
    }
    Ok(())
}

pub async fn save(on: &impl Connection, set: &WorkingSet) -> Result<()> {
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
pub async fn add(on: &impl Connection, rows: Vec<EventRow>) -> Result<()> {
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
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    let end = Position { at: range.end, user: UserId::trusted(""), key: Key::trusted("") };
    let end = after.filter(|after| *after < end).unwrap_or(end);
    let mut parameters = Parameters::from([
        metric.0.into(),
        range.start.into(),
        end.at.into(),
        end.user.as_ref().into(),
        end.key.as_ref().into(),
        format!("%{NAMELESS}%").into(),
    ]);
    let within = "at >= $2 AND (at, user_id, key) < ($3, $4, $5) AND user_id NOT LIKE $6";
    let ranges = match (key, &whose) {
        (Some(key), _) => {
            let has_key = format!("stored.key = {}", parameters.add(key.as_ref()));
            vec![format!("FROM {} WHERE {within}", accounts::rows_of(scan, &whose, TABLE, &has_key, &mut parameters))]
        }
        (None, Whose::Everyone) => vec![format!("{OF_METRIC} AND metric_id > 0 AND {within}")],
        (None, Whose::User(user)) => own_ranges(scan, user, &end, limit, &mut parameters),
        (None, Whose::Team(user)) => {
            let [customer, below] = [parameters.add(i64::from(user.customer())), parameters.add(format!("{user}/"))];
            let members = format!(
                "{OF_METRIC} AND customer = {customer} AND user_id LIKE '%/%' AND {within} \
                 AND substr(user_id, 1, length({below})) = {below}"
            );
            [own_ranges(scan, user, &end, limit, &mut parameters), vec![members]].concat()
        }
    };
    let first = format!("ORDER BY at DESC, user_id DESC, key DESC LIMIT {}", parameters.add(limit));
    let select = |range: &String| format!("SELECT {} {range} {first}", EventRow::columns());
    let parts: Vec<_> = ranges.iter().map(|range| format!("SELECT * FROM ({}) part", select(range))).collect();
    let select =
        if let [range] = &ranges[..] { select(range) } else { format!("{} {first}", parts.join(" UNION ALL ")) };
    let listed = |row: EventRow| Ok(Listed { user: UserId::trusted(row.user_id.as_str()), recorded: row.recorded()? });
    pages::scan_by_index(scan, select, parameters).await?.into_iter().map(listed).collect()
}

const OF_METRIC: &str = "FROM meter_events WHERE metric_id = $1";

/// Where one user's next `limit` events are, from `$2` up to `end`, whose time is `$3`.
///
/// The index by user does not order events of one time, of which there can be any number. So those at a page's first
/// and last times come from the index by time, which does.
fn own_ranges(scan: &Scan, user: &UserId, end: &Position, limit: i64, parameters: &mut Parameters) -> Vec<String> {
    // No id holds U+0001, so this is just past the user's own keys.
    let past = format!("{user}\u{1}");
    let (end_user, end_key) = (end.user.as_ref(), end.key.as_ref()).min((past.as_str(), ""));
    let [id, end_user, end_key] = [user.as_ref(), end_user, end_key].map(|text| parameters.add(text));
    let [customer, limit] = [user.customer().into(), limit].map(|number: i64| parameters.add(number));
    let by_user = |start: &str| {
        format!("{OF_METRIC} AND customer = {customer} AND user_id = {id} AND at >= {start} AND at < $3 AND at >= 0")
    };
    let last = format!("(SELECT at {} ORDER BY at DESC LIMIT 1 OFFSET {limit})", by_user("$2"));
    let routed = parameters.routed(scan.is_distributed(), &Whose::User(user.clone()));
    let by_time = format!("{OF_METRIC} AND metric_id > 0 {routed}");
    vec![
        format!("{by_time} AND at = $3 AND $3 >= $2 AND user_id >= {id} AND (user_id, key) < ({end_user}, {end_key})"),
        by_user(&format!("coalesce({last} + 1, $2)")),
        format!("{by_time} AND at = {last} AND user_id = {id}"),
    ]
}
