//! Ends a key, and the keys that were made with it, directly or not.

use sea_orm::ConnectionTrait;
use snug_api::Result;
use snug_base::time::Micros;
use snug_keys::{FOR_CUSTOMERS, FOR_SNUG, Keyring};
use snug_proto::keys::Access;
use snug_sql::{Change, Sql};

/// A backend's key can have made millions for customers, which are ended a page at a time.
const PAGE: u64 = 5000;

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

pub struct Revocation<'a> {
    pub sql: &'a Sql,
    pub id: &'a str,
    pub cascade: Cascade,
}

impl Cascade {
    /// A condition on a row.
    fn exempts(self) -> String {
        let [read, none] = [Access::Read, Access::None].map(i32::from);
        match self {
            Self::All => "FALSE".into(),
            Self::AllButCustomers => format!("sub <> created_by AND scopes = '' AND access IN ({read}, {none})"),
        }
    }
}

impl Revocation<'_> {
    /// The keys that could make more end first, with `change`. If it is cut short, a repeat ends the rest.
    pub async fn run(&self, ring: &Keyring, change: Change) -> Result<Counts> {
        let (exempt, makers) = (self.cascade.exempts(), "id IN (SELECT id FROM makers)");
        let customers = format!("{FOR_CUSTOMERS} AND revoked_at IS NULL AND parent_id IN (SELECT id FROM makers)");
        let of_makers = self
            .count(&change.transaction, change.at, &format!("{makers} AND id <> $1 AND revoked_at IS NULL"))
            .await?;
        self.end(&change, &format!("{makers} AND revoked_at IS NULL AND (id = $1 OR NOT ({exempt}))")).await?;
        ring.commit(change).await?;

        let of_customers = self.count(self.sql.reader(), ring.now(), &customers).await?;
        let page = format!("id IN (SELECT id FROM auth_keys WHERE {customers} AND NOT ({exempt}) LIMIT {PAGE})");
        let mut is_left = of_customers.also_revoked > 0;
        while is_left {
            let change = ring.begin().await?;
            is_left = self.end(&change, &page).await? == PAGE;
            ring.commit(change).await?;
        }
        Ok(Counts {
            also_revoked: of_makers.also_revoked + of_customers.also_revoked,
            kept: of_makers.kept + of_customers.kept,
        })
    }

    async fn count(&self, on: &impl ConnectionTrait, now: Micros, rows: &str) -> Result<Counts> {
        let select = format!(
            "{} SELECT count(*), count(*) FILTER (WHERE {}) FROM auth_keys \
             WHERE {rows} AND (expires_at IS NULL OR expires_at > $2)",
            makers(),
            self.cascade.exempts()
        );
        let counted = on.query_one_raw(self.sql.statement(select, [self.id.into(), now.into()])).await?;
        let (working, kept): (i64, i64) =
            counted.map(|row| row.try_get_many_by_index()).transpose()?.unwrap_or_default();
        Ok(Counts { also_revoked: working - kept, kept })
    }

    /// Returns how many it has ended.
    async fn end(&self, change: &Change, rows: &str) -> Result<u64> {
        let update = format!("{} UPDATE auth_keys SET revoked_at = $2, changed_at = $2 WHERE {rows}", makers());
        let update = self.sql.statement(update, [self.id.into(), change.at.into()]);
        Ok(change.transaction.execute_raw(update).await?.rows_affected())
    }
}

/// The key, and those of its descendants that can have made others.
fn makers() -> String {
    format!(
        "WITH RECURSIVE makers (id) AS (SELECT id FROM auth_keys WHERE id = $1 UNION ALL \
         SELECT child.id FROM auth_keys child JOIN makers ON child.parent_id = makers.id WHERE child.{FOR_SNUG})"
    )
}
