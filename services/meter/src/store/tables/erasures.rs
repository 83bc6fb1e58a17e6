//! The erasures that are under way.

use sea_orm::ConnectionTrait;
use snug_runtime::Result;

use crate::store::bulk;
use crate::store::query::{self, Parameters, Row, from_json, row, to_json};
use crate::values::names::{UserId, Whose};
use crate::values::statement::{LineKey, Sum};

const TABLE: &str = "meter_erasures";

row! {
    struct ErasureRow {
        user_id: String,
        /// JSON.
        pending: String,
    }
}

pub struct Erasure {
    pub user: UserId,
    /// The adjustments that its team's root was due when it began.
    pub pending: Vec<(LineKey, Sum)>,
}

pub async fn all(on: &impl ConnectionTrait) -> Result<Vec<Erasure>> {
    let rows = query::all(on, &format!("SELECT {} FROM {TABLE}", ErasureRow::columns()), []).await?;
    let erasure =
        |row: ErasureRow| Ok(Erasure { pending: from_json(&row.pending)?, user: UserId::trusted(row.user_id) });
    rows.into_iter().map(erasure).collect()
}

/// One that was begun before stays as it is.
pub async fn add(on: &impl ConnectionTrait, Erasure { user, pending }: &Erasure) -> Result<()> {
    let row = ErasureRow { user_id: user.to_string(), pending: to_json(pending)? };
    bulk::insert(on, TABLE, vec![row], "ON CONFLICT (user_id) DO NOTHING").await
}

/// With those of everyone below it.
pub async fn remove(on: &impl ConnectionTrait, user: &UserId) -> Result<()> {
    let mut parameters = Parameters::default();
    let delete = format!("DELETE FROM {TABLE} WHERE true {}", parameters.only(&Whose::Team(user.clone())));
    query::execute(on, &delete, parameters).await.map(drop)
}
