//! Ends a key, and the keys that were made with it, directly or not.

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_proto::keys::Access;
use snug_sql::{Change, Sql};

const DESCENDANTS: &str = "\
    WITH RECURSIVE descendants (id) AS (
        SELECT id FROM auth_keys WHERE parent_id = $1
        UNION ALL SELECT child.id FROM auth_keys child JOIN descendants ON child.parent_id = descendants.id
    )";

/// Which of a key's descendants end with it.
#[derive(Clone, Copy)]
pub enum Cascade {
    All,
    /// A customer's key can change nothing, so whoever misused its maker has gained little by it.
    AllButCustomers,
}

/// The descendants that worked until now.
pub struct Counts {
    pub also_revoked: i64,
    pub kept: i64,
}

impl Cascade {
    /// A condition on a row.
    fn exempts(self) -> String {
        match self {
            Self::All => "FALSE".into(),
            Self::AllButCustomers => {
                format!("sub <> created_by AND scopes = '' AND access = {}", i32::from(Access::Read))
            }
        }
    }
}

pub async fn revoke(sql: &Sql, change: &Change, id: &str, cascade: Cascade) -> Result<Counts> {
    let statement = |text: String| sql.statement(text, [id.into(), change.at.into()]);
    let exempt = cascade.exempts();
    let count = statement(format!(
        "{DESCENDANTS} SELECT count(*), count(*) FILTER (WHERE {exempt}) FROM auth_keys \
         WHERE id IN (SELECT id FROM descendants) AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)"
    ));
    let counted = change.transaction.query_one_raw(count).await?;
    let (working, kept): (i64, i64) = counted.map(|row| row.try_get_many_by_index()).transpose()?.unwrap_or_default();
    let update = statement(format!(
        "{DESCENDANTS} UPDATE auth_keys SET revoked_at = $2, changed_at = $2 \
         WHERE id IN (SELECT $1 UNION ALL SELECT id FROM descendants) AND revoked_at IS NULL AND (id = $1 OR NOT ({exempt}))"
    ));
    change.transaction.execute_raw(update).await?;
    Ok(Counts { also_revoked: working - kept, kept })
}
