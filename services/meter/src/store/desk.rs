//! Where closes and erasures take turns. Each reckons with no lock, and then writes only if no other has come between.

use sea_orm::{ConnectionTrait, DatabaseTransaction};
use snug_runtime::Result;
use snug_runtime::sql::Sql;

use super::query::{self, Number};
use super::tables::closures;
use crate::billing::ClosedPeriods;
use crate::values::names::Whose;

/// What some users' reckoning rests on. It is read before anything else.
#[derive(PartialEq)]
pub struct Basis {
    pub closures: ClosedPeriods,
    erasures: i64,
}

pub async fn basis(on: &impl ConnectionTrait, whose: &Whose) -> Result<Basis> {
    let erasures: Option<Number> = query::first(on, "SELECT erasures FROM meter_billing", []).await?;
    Ok(Basis { erasures: erasures.map_or(0, |row| row.number), closures: closures::read(on, whose).await? })
}

/// A transaction that runs alone among those of this module.
pub async fn begin(sql: &Sql) -> Result<DatabaseTransaction> {
    let transaction = sql.begin().await?;
    query::execute(&transaction, "UPDATE meter_billing SET erasures = erasures", []).await?;
    Ok(transaction)
}

/// `None` if the basis has moved, and the reckoning must be made again.
pub async fn begin_if_unmoved(sql: &Sql, whose: &Whose, known: &Basis) -> Result<Option<DatabaseTransaction>> {
    let transaction = begin(sql).await?;
    Ok((basis(&transaction, whose).await? == *known).then_some(transaction))
}

/// Has every reckoning that is under way made again.
pub async fn note_erasure(transaction: &DatabaseTransaction) -> Result<()> {
    query::execute(transaction, "UPDATE meter_billing SET erasures = erasures + 1", []).await.map(drop)
}
