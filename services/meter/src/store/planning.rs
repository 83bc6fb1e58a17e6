//! How PostgreSQL plans the ledger's statements.

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend};
use snug_runtime::Result;

/// What a transaction begins with. A plan that was made while a table was small must not scan it once it is large.
pub const BY_INDEX: &str =
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan";

/// For the rest of the transaction. A rare statement that has a choice of indexes must not keep an early plan.
pub async fn afresh(transaction: &DatabaseTransaction) -> Result<()> {
    if transaction.get_database_backend() == DbBackend::Postgres {
        transaction.execute_unprepared("SET LOCAL plan_cache_mode = force_custom_plan").await?;
    }
    Ok(())
}
