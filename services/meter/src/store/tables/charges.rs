//! One-off charges and refunds.

use snug_api::Result;
use snug_api::list::Page;
use snug_sql::Sql;

use super::keys::{ByTeam, ByUser, OF_USER};
use crate::store::bulk;
use crate::store::entity::*;
use crate::store::pages::{self, Seek};
use crate::values::money::Money;
use crate::values::names::{Key, UserId, Whose};
use crate::values::statement::{Charge, ChargeState};

/// As `statement_id`.
const VOIDED: &str = "void";

entity! {
    "meter_charges" key { customer: i64, user_id: String, key: String }
    amount: String,
    currency: String,
    description: String,
    created_at: i64,
    /// Empty until it is billed, or voided.
    statement_id: String,
}

impl Model {
    fn new(charge: &Charge) -> Self {
        Self {
            customer: charge.user.customer().into(),
            user_id: charge.user.to_string(),
            key: charge.key.to_string(),
            amount: charge.amount.to_string(),
            currency: charge.currency.name().to_owned(),
            description: charge.description.clone(),
            created_at: charge.created_at,
            statement_id: match &charge.state {
                ChargeState::Unbilled => String::new(),
                ChargeState::Billed(id) => id.clone(),
                ChargeState::Voided => VOIDED.into(),
            },
        }
    }

    fn charge(self) -> Result<Charge> {
        Ok(Charge {
            user: UserId::trusted(self.user_id),
            key: Key::trusted(self.key),
            amount: Money(self.amount.parse()?),
            currency: self.currency.into(),
            description: self.description,
            created_at: self.created_at,
            state: match self.statement_id.as_str() {
                "" => ChargeState::Unbilled,
                VOIDED => ChargeState::Voided,
                _ => ChargeState::Billed(self.statement_id),
            },
        })
    }
}

pub async fn find(on: &impl Connection, user: &UserId, key: &Key) -> Result<Option<Charge>> {
    let row = Entity::find().filter(of_user(user)).filter(Column::Key.eq(key.as_ref())).one(on).await?;
    row.map(Model::charge).transpose()
}

/// Newest first.
pub async fn list(sql: &Sql, user: &UserId, page: Page) -> Result<Vec<Charge>> {
    let range = Entity::find().filter(of_user(user)).filter(in_index("customer >= 0"));
    let seek = Seek::numbered(range, vec![(Column::CreatedAt, Order::Desc), (Column::Key, Order::Asc)], page);
    pages::read(sql, seek.select()).await?.into_iter().map(Model::charge).collect()
}

pub async fn count(sql: &Sql, user: &UserId) -> Result<i64> {
    pages::count(sql, Entity::find().filter(of_user(user))).await
}

/// Those who have any.
pub async fn users(on: &impl Connection, whose: &Whose) -> Result<Vec<UserId>> {
    let users = Entity::find().filter(only(whose)).select_only().column(Column::UserId).distinct();
    Ok(users.into_tuple::<String>().all(on).await?.into_iter().map(UserId::trusted).collect())
}

/// For each key, those that are on no statement yet, oldest first.
pub async fn unbilled(on: &impl Connection, keys: Vec<ByTeam>) -> Result<Vec<Vec<Charge>>> {
    let count = keys.len();
    let condition = format!("{} AND stored.statement_id = ''", ByTeam::holds("stored"));
    let mut all = bulk::by_place(count, bulk::matching(on, TABLE, keys, &condition).await?, Model::charge)?;
    all.iter_mut().for_each(|charges| charges.sort_by(|a, b| (a.created_at, &a.key).cmp(&(b.created_at, &b.key))));
    Ok(all)
}

pub async fn save(on: &impl Connection, charges: &[Charge]) -> Result<()> {
    let conflict = bulk::replacing(KEY, &["statement_id"]);
    bulk::insert(on, TABLE, charges.iter().map(Model::new).collect(), &conflict).await
}

pub async fn erase(on: &impl Connection, users: Vec<ByUser>) -> Result<()> {
    bulk::delete(on, TABLE, users, OF_USER).await
}
