//! Webhook messages that are not yet delivered. Each is written in the transaction of what it is about.

use sea_orm::ExprTrait;
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::{Sql, Transaction};

use super::alarms::Raised;
use super::webhook;
use crate::billing::Profile;
use crate::store::entity::*;
use crate::store::pages;
use crate::store::query::{row, to_json};
use crate::store::{bulk, due};
use crate::values::alarm::Alarm;
use crate::values::metric::Metric;
use crate::values::names::{UserId, derived_id};
use crate::values::statement::Statement;

/// When a message that is given up is due.
pub const NEVER: Micros = Micros::MAX;
const ROWS_AT_ONCE: usize = 5000;
/// Starts the id of a message about a subscription.
const CHANGE: &str = "chg";

/// They write the bodies of messages.
#[derive(Clone, Copy)]
pub struct Announcers {
    pub alarm: fn(&Metric, &Alarm) -> Result<String>,
    pub statement: fn(&Statement) -> Result<String>,
    /// Is given the time of the change.
    pub subscription: fn(&Profile, Micros) -> Result<String>,
}

entity! {
    "meter_messages" key { customer: i64, id: String }
    body: String, created_at: i64, attempts: i64, due_at: i64,
}

pub type Message = Model;

impl Message {
    fn new(user: &UserId, id: &str, body: String, now: Micros) -> Self {
        Self { customer: user.customer().into(), id: id.to_owned(), body, created_at: now, attempts: 0, due_at: now }
    }
}

pub async fn save_alarms(
    transaction: &Transaction,
    raised: &[Raised<'_>],
    announcers: Option<Announcers>,
) -> Result<()> {
    let Some(announcers) = announcers else { return Ok(()) };
    let message = |Raised { metric, alarm, .. }: &Raised<'_>| {
        Ok(Message::new(&alarm.user, &alarm.id, (announcers.alarm)(metric, alarm)?, alarm.triggered_at))
    };
    let messages = raised.iter().filter(|raised| !raised.quiet).map(message).collect::<Result<_>>()?;
    bulk::insert(transaction, TABLE, messages, "").await
}

pub async fn save_statements(
    transaction: &Transaction,
    made: &[Statement],
    announcers: Option<Announcers>,
) -> Result<()> {
    let Some(announcers) = announcers else { return Ok(()) };
    let message =
        |made: &Statement| Ok(Message::new(&made.user, &made.id, (announcers.statement)(made)?, made.closed_at));
    bulk::insert(transaction, TABLE, made.iter().map(message).collect::<Result<_>>()?, "").await
}

/// Announces each change of subscription that has taken effect, and notes that in its profile.
pub async fn save_changes(
    transaction: &Transaction,
    profiles: impl Iterator<Item = &mut Profile>,
    announcers: Option<Announcers>,
    now: Micros,
) -> Result<()> {
    let mut changes = Vec::new();
    for profile in profiles {
        let news = profile.subscriber.as_mut().map(|subscriber| subscriber.take_news(now)).unwrap_or_default();
        let profile = &*profile;
        changes.extend(news.into_iter().map(|at| (profile, at)));
    }
    announce(transaction, changes, announcers).await
}

/// Each customer comes with the time of its change.
pub async fn announce(
    transaction: &Transaction,
    changes: Vec<(&Profile, Micros)>,
    announcers: Option<Announcers>,
) -> Result<()> {
    let Some(announcers) = announcers else { return Ok(()) };
    let message = |(profile, at): (&Profile, Micros)| {
        let id = derived_id(CHANGE, &[profile.user.as_ref(), &at.to_string()]);
        Ok(Message::new(&profile.user, &id, (announcers.subscription)(profile, at)?, at))
    };
    bulk::insert(transaction, TABLE, changes.into_iter().map(message).collect::<Result<_>>()?, "").await
}

/// Takes some messages that are due, unless posts are paused. No other replica gets them before `until`.
pub async fn claim(sql: &Sql, now: Micros, until: Micros, limit: usize) -> Result<Vec<Message>> {
    // Reading first keeps an idle poll off SQLite's one writer.
    let mut due: Vec<MessageKey> = due::first(sql, TABLE, "true", "due_at", now, limit).await?;
    if due.is_empty() || webhook::is_paused(sql.reader(), now).await? {
        return Ok(Vec::new());
    }
    due.sort();
    let leases = due.into_iter().map(|MessageKey { customer, id }| Lease { customer, id, now, until }).collect();
    let is_still_due = format!("{} AND stored.due_at <= given.now", bulk::equal::<MessageKey>());
    let transaction = pages::begin(sql).await?;
    let mut claimed: Vec<Message> =
        bulk::update(&transaction, TABLE, leases, &is_still_due, "due_at = given.until").await?;
    transaction.commit().await?;
    claimed.sort_by_key(|message| message.created_at);
    Ok(claimed)
}

/// What became of a message that was claimed.
pub struct Note {
    pub customer: i64,
    pub id: String,
    /// `None` if it was delivered.
    pub retry: Option<Retry>,
    /// No replica posts anything before this.
    pub paused_until: Option<Micros>,
}

#[derive(Clone, Copy)]
pub struct Retry {
    pub due_at: Micros,
    /// Those that have failed.
    pub attempts: i64,
}

row! {
    /// Replicas change messages in this order, so no two can wait for each other.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct MessageKey { customer: i64, id: String }
}

row! {
    struct Lease { customer: i64, id: String, now: i64, until: i64 }
}

row! {
    struct Postponed { customer: i64, id: String, due_at: i64, attempts: i64 }
}

pub async fn note(sql: &Sql, notes: &[Note]) -> Result<()> {
    let transaction = pages::begin(sql).await?;
    if let Some(until) = notes.iter().filter_map(|note| note.paused_until).max() {
        webhook::pause(&transaction, until).await?;
    }
    let mut delivered = Vec::new();
    let mut postponed = Vec::new();
    for &Note { customer, ref id, retry, .. } in notes {
        match retry {
            Some(Retry { due_at, attempts }) => {
                postponed.push(Postponed { customer, id: id.clone(), due_at, attempts })
            }
            None => delivered.push(MessageKey { customer, id: id.clone() }),
        }
    }
    let is_given = bulk::equal::<MessageKey>();
    bulk::delete(&transaction, TABLE, delivered, &is_given).await?;
    let postpone = "due_at = given.due_at, attempts = given.attempts";
    bulk::update::<_, MessageKey>(&transaction, TABLE, postponed, &is_given, postpone).await?;
    Ok(transaction.commit().await?)
}

fn given_up() -> Select<Entity> {
    Entity::find().filter(Column::DueAt.eq(NEVER))
}

pub async fn count_waiting(sql: &Sql) -> Result<i64> {
    pages::count(sql, Entity::find().filter(Column::DueAt.lt(NEVER))).await
}

pub async fn count_given_up(sql: &Sql) -> Result<i64> {
    pages::count(sql, given_up()).await
}

async fn some_keys(sql: &Sql, rows: Select<Entity>) -> Result<Vec<MessageKey>> {
    let keys = rows.select_only().columns([Column::Customer, Column::Id]).limit(ROWS_AT_ONCE as u64);
    let mut keys: Vec<MessageKey> = pages::read(sql, keys.into_query()).await?;
    keys.sort();
    Ok(keys)
}

fn is_given_up() -> String {
    format!("{} AND stored.due_at = {NEVER}", bulk::equal::<MessageKey>())
}

/// Deletes some of those that are given up, but none of the newest `kept`. Returns how many.
pub async fn trim(sql: &Sql, kept: i64) -> Result<i64> {
    // Replicas that trim together agree on where the newest end.
    let newest = given_up().select_only().column(Column::CreatedAt).column(Column::Id);
    let last = newest.order_by_desc(Column::CreatedAt).order_by_desc(Column::Id).limit(1).offset(kept as u64 - 1);
    let Some((created_at, id)) = pages::read::<(i64, String)>(sql, last.into_query()).await?.pop() else {
        return Ok(0);
    };
    let is_older = Expr::tuple([Column::CreatedAt, Column::Id].map(Expr::col))
        .lt(Expr::tuple([Expr::val(created_at), Expr::val(id)]));
    let keys = some_keys(sql, given_up().filter(is_older)).await?;
    let transaction = pages::begin(sql).await?;
    let deleted: Vec<MessageKey> = bulk::take(&transaction, TABLE, keys, &is_given_up(), ROWS_AT_ONCE).await?;
    transaction.commit().await?;
    Ok(deleted.len() as i64)
}

/// Makes new messages of those that are given up, under the same ids. Returns how many.
pub async fn resend(sql: &Sql, now: Micros) -> Result<i64> {
    let anew = format!("created_at = {now}, due_at = {now}, attempts = 0");
    let mut resent = 0;
    loop {
        let keys = some_keys(sql, given_up()).await?;
        if keys.is_empty() {
            return Ok(resent);
        }
        let transaction = pages::begin(sql).await?;
        resent += bulk::update::<_, MessageKey>(&transaction, TABLE, keys, &is_given_up(), &anew).await?.len() as i64;
        transaction.commit().await?;
    }
}

/// Removes a user's alarms, and under `nested` metrics those of everyone below it. They are found by their text, since a
/// message can outlive its alarm.
pub async fn erase(transaction: &Transaction, user: &UserId, nested: &[&Metric]) -> Result<()> {
    let below = to_json(&format!("{}/", Alarm::scope(user)))?;
    let below =
        nested.iter().map(|metric| format!(r#""metric":"{}","scope":{}"#, metric.name, below.trim_end_matches('"')));
    let texts = below.chain([format!(r#""scope":{}"#, to_json(&Alarm::scope(user))?)]);
    erase_holding(transaction, user, texts.collect()).await
}

/// Removes those about a customer's subscription, which have its details.
pub async fn erase_changes(transaction: &Transaction, user: &UserId) -> Result<()> {
    erase_holding(transaction, user, vec![format!(r#""data":{{"id":{},"name":"#, to_json(user)?)]).await
}

async fn erase_holding(transaction: &Transaction, user: &UserId, texts: Vec<String>) -> Result<()> {
    let keys = texts.into_iter().map(|text| BodyPart { customer: user.customer().into(), part: text }).collect();
    let find = if transaction.is_postgres() { "strpos" } else { "instr" };
    let condition = format!("stored.customer = given.customer AND {find}(stored.body, given.part) > 0");
    bulk::delete(transaction, TABLE, keys, &condition).await
}

row! {
    struct BodyPart { customer: i64, part: String }
}
