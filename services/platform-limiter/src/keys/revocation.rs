//! Ends a key, and the keys that were made with it, directly or not.

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_proto::keys::Access;
use snug_sql::{Change, Sql};

const OFFSPRING: &str = "\
    WITH RECURSIVE offspring (id) AS (
        SELECT id FROM auth_keys WHERE parent_id = $1
        UNION ALL SELECT child.id FROM auth_keys child JOIN offspring ON child.parent_id = offspring.id
    )";

/// Which of a key's offspring end with it.
#[derive(Clone, Copy)]
pub enum Reach {
    All,
    /// A customer's key can change nothing, so whoever misused its maker has gained little by it.
    AllButCustomers,
}

/// The offspring that worked until now.
pub struct Tally {
    pub also_revoked: i64,
    pub kept: i64,
}

impl Reach {
    /// A condition on a row.
    fn spares(self) -> String {
        match self {
            Self::All => "FALSE".into(),
            Self::AllButCustomers => {
                format!("sub <> created_by AND scopes = '' AND access = {}", i32::from(Access::Read))
            }
        }
    }
}

pub async fn revoke(sql: &Sql, change: &Change, id: &str, reach: Reach) -> Result<Tally> {
    let statement = |text: String| sql.statement(text, [id.into(), change.at.into()]);
    let spared = reach.spares();
    let count = statement(format!(
        "{OFFSPRING} SELECT count(*), count(*) FILTER (WHERE {spared}) FROM auth_keys \
         WHERE id IN (SELECT id FROM offspring) AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)"
    ));
    let counted = change.transaction.query_one_raw(count).await?;
    let (working, kept): (i64, i64) = counted.map(|row| row.try_get_many_by_index()).transpose()?.unwrap_or_default();
    let update = statement(format!(
        "{OFFSPRING} UPDATE auth_keys SET revoked_at = $2, changed_at = $2 \
         WHERE id IN (SELECT $1 UNION ALL SELECT id FROM offspring) AND revoked_at IS NULL AND (id = $1 OR NOT ({spared}))"
    ));
    change.transaction.execute_raw(update).await?;
    Ok(Tally { also_revoked: working - kept, kept })
}
