//! One-off charges and refunds.

use sea_orm::ConnectionTrait;
use snug_runtime::list::Page;
use snug_runtime::{Error, Result};

use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, row};
use crate::values::decimal;
use crate::values::money::Currency;
use crate::values::names::{Key, UserId, Whose};
use crate::values::statement::Charge;

pub const TABLE: &str = "meter_charges";

row! {
    struct ChargeRow {
        user_id: String,
        key: String,
        amount: String,
        currency: String,
        description: String,
        created_at: i64,
        /// Empty until it is billed.
        statement_id: String,
    }
}

impl ChargeRow {
    fn new(charge: &Charge) -> Self {
        Self {
            user_id: charge.user.to_string(),
            key: charge.key.to_string(),
            amount: decimal::plain(&charge.amount),
            currency: charge.currency.name().to_owned(),
            description: charge.description.clone(),
            created_at: charge.created_at,
            statement_id: charge.statement_id.clone().unwrap_or_default(),
        }
    }

    fn charge(self) -> Result<Charge> {
        Ok(Charge {
            user: UserId::trusted(self.user_id),
            key: Key::trusted(self.key),
            amount: self.amount.parse().map_err(Error::internal)?,
            currency: Currency::new(&self.currency)?,
            description: self.description,
            created_at: self.created_at,
            statement_id: Some(self.statement_id).filter(|id| !id.is_empty()),
        })
    }
}

pub async fn find(on: &impl ConnectionTrait, user: &UserId, key: &Key) -> Result<Option<Charge>> {
    let select = format!("SELECT {} FROM {TABLE} WHERE user_id = $1 AND key = $2", ChargeRow::columns());
    query::first(on, &select, [user.as_ref().into(), key.as_ref().into()]).await?.map(ChargeRow::charge).transpose()
}

/// Newest first.
pub async fn list(on: &impl ConnectionTrait, user: &UserId, page: Page) -> Result<Vec<Charge>> {
    let columns = ChargeRow::columns();
    let select =
        format!("SELECT {columns} FROM {TABLE} WHERE user_id = $1 ORDER BY created_at DESC, key LIMIT $2 OFFSET $3");
    let parameters = [user.as_ref().into(), page.size.into(), page.offset().into()];
    query::all(on, &select, parameters).await?.into_iter().map(ChargeRow::charge).collect()
}

pub async fn count(on: &impl ConnectionTrait, user: &UserId) -> Result<i64> {
    query::count(on, &format!("FROM {TABLE} WHERE user_id = $1"), [user.as_ref().into()]).await
}

/// Oldest first.
pub async fn unbilled(on: &impl ConnectionTrait, whose: &Whose) -> Result<Vec<Charge>> {
    let mut parameters = Parameters::default();
    let only = parameters.only(whose);
    let select =
        format!("SELECT {} FROM {TABLE} WHERE statement_id = '' {only} ORDER BY created_at, key", ChargeRow::columns());
    query::all(on, &select, parameters).await?.into_iter().map(ChargeRow::charge).collect()
}

pub async fn save(on: &impl ConnectionTrait, charges: &[Charge]) -> Result<()> {
    let conflict = "ON CONFLICT (user_id, key) DO UPDATE SET statement_id = excluded.statement_id";
    bulk::insert(on, TABLE, charges.iter().map(ChargeRow::new).collect(), conflict).await
}

pub async fn erase(on: &impl ConnectionTrait, whose: &Whose) -> Result<()> {
    let mut parameters = Parameters::default();
    let delete = format!("DELETE FROM {TABLE} WHERE true {}", parameters.only(whose));
    query::execute(on, &delete, parameters).await.map(drop)
}
