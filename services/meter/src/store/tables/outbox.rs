//! Webhook messages that are not yet delivered. Each is written in its alarm's or statement's own transaction.

use sea_orm::sea_query::{LockBehavior, LockType, SubQueryStatement};
use sea_orm::{DatabaseTransaction, DbBackend, ExprTrait, Set};
use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Sql;

use super::alarms::Raised;
use super::webhook;
use crate::store::bulk;
use crate::store::entity::*;
use crate::store::pages;
use crate::store::query::{row, to_json};
use crate::values::alarm::Alarm;
use crate::values::metric::Metric;
use crate::values::names::UserId;
use crate::values::statement::Statement;

/// When a message that is given up is due.
pub const NEVER: Micros = Micros::MAX;
const ROWS_AT_ONCE: u64 = 5000;

/// They write the bodies of messages.
#[derive(Clone, Copy)]
pub struct Announcers {
    pub alarm: fn(&Metric, &Alarm) -> Result<String>,
    pub statement: fn(&Statement) -> Result<String>,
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
    transaction: &DatabaseTransaction,
    raised: &[Raised<'_>],
    announcers: Announcers,
) -> Result<()> {
    let message = |Raised { metric, alarm, .. }: &Raised<'_>| {
        Ok(Message::new(&alarm.user, &alarm.id, (announcers.alarm)(metric, alarm)?, alarm.triggered_at))
    };
    let messages = raised.iter().filter(|raised| !raised.quiet).map(message).collect::<Result<_>>()?;
    bulk::insert(transaction, TABLE, messages, "").await
}

pub async fn save_statements(
    transaction: &DatabaseTransaction,
    made: &[Statement],
    announcers: Announcers,
) -> Result<()> {
    let message =
        |made: &Statement| Ok(Message::new(&made.user, &made.id, (announcers.statement)(made)?, made.closed_at));
    bulk::insert(transaction, TABLE, made.iter().map(message).collect::<Result<_>>()?, "").await
}

fn subquery(select: Select<impl EntityTrait>) -> Expr {
    SubQueryStatement::from(select.into_query()).into()
}

/// A condition for these rows, but for any that another replica has locked. As an array, PostgreSQL goes straight to them.
fn among(sql: &Sql, rows: Select<Entity>) -> Expr {
    let rows = rows.select_only().lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
    match sql.is_postgres() {
        true => Expr::cust_with_expr("ctid = ANY (ARRAY $1)", subquery(rows.expr(Expr::cust("ctid")))),
        false => Expr::cust("rowid").in_subquery(rows.expr(Expr::cust("rowid")).into_query()),
    }
}

/// Takes some messages that are due, unless posts are paused. No other replica gets them before `until`.
pub async fn claim(sql: &Sql, now: Micros, until: Micros, limit: usize) -> Result<Vec<Message>> {
    let is_unpaused = subquery(webhook::Entity::find()).lte(now);
    let due = Entity::find().filter(Column::DueAt.lte(now)).filter(is_unpaused).order_by_asc(Column::DueAt);
    // Reading first keeps an idle poll off SQLite's one writer.
    let any = due.clone().select_only().column(Column::DueAt).limit(1);
    if pages::read::<Micros>(sql, any.into_query()).await?.is_empty() {
        return Ok(Vec::new());
    }
    let claim = Entity::update_many().col_expr(Column::DueAt, Expr::val(until));
    let transaction = pages::begin(sql).await?;
    let claimed = claim.filter(among(sql, due.limit(limit as u64))).exec_with_returning(&transaction).await?;
    transaction.commit().await?;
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
    struct Delivered { customer: i64, id: String }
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
            None => delivered.push(Delivered { customer, id: id.clone() }),
        }
    }
    let is_given = bulk::equal::<Delivered>();
    bulk::delete(&transaction, TABLE, delivered, &is_given).await?;
    let update = |given: &str| {
        format!(
            "UPDATE {TABLE} AS stored SET due_at = given.due_at, attempts = given.attempts FROM {given} WHERE {is_given}"
        )
    };
    bulk::run(&transaction, postponed, update).await?;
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

/// Deletes some of those that are given up, but none of the newest `kept`. Returns how many.
pub async fn trim(sql: &Sql, kept: i64) -> Result<i64> {
    // Only what is deleted is locked, so replicas that trim together agree on where the newest end.
    let age = [Column::CreatedAt, Column::Id];
    let newest = given_up().select_only().columns(age).order_by_desc(Column::CreatedAt).order_by_desc(Column::Id);
    let is_older = Expr::tuple(age.map(Expr::col)).lt(subquery(newest.limit(1).offset(kept as u64 - 1)));
    let delete = Entity::delete_many().filter(among(sql, given_up().filter(is_older).limit(ROWS_AT_ONCE)));
    Ok(delete.exec(sql.writer()).await?.rows_affected as i64)
}

/// Makes new messages of those that are given up, under the same ids. Returns how many.
pub async fn resend(sql: &Sql, now: Micros) -> Result<i64> {
    let anew = ActiveModel { created_at: Set(now), due_at: Set(now), attempts: Set(0), ..Default::default() };
    let update = Entity::update_many().set(anew).filter(among(sql, given_up().limit(ROWS_AT_ONCE)));
    let mut resent = 0;
    loop {
        match update.clone().exec(sql.writer()).await?.rows_affected {
            0 => return Ok(resent),
            some => resent += some as i64,
        }
    }
}

/// Removes a user's alarms, and under `nested` metrics those of everyone below it. They are found by their text, since a
/// message can outlive its alarm.
pub async fn erase(transaction: &DatabaseTransaction, user: &UserId, nested: &[&Metric]) -> Result<()> {
    let below = to_json(&format!("{}/", Alarm::scope(user)))?;
    let below =
        nested.iter().map(|metric| format!(r#""metric":"{}","scope":{}"#, metric.name, below.trim_end_matches('"')));
    let texts = below.chain([format!(r#""scope":{}"#, to_json(&Alarm::scope(user))?)]);
    let keys = texts.map(|text| BodyPart { customer: user.customer().into(), part: text }).collect();
    let find = if transaction.get_database_backend() == DbBackend::Postgres { "strpos" } else { "instr" };
    let condition = format!("stored.customer = given.customer AND {find}(stored.body, given.part) > 0");
    bulk::delete(transaction, TABLE, keys, &condition).await
}

row! {
    struct BodyPart { customer: i64, part: String }
}
