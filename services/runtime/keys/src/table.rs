//! A key as it is stored.

use snug_base::time::Micros;
use snug_proto::keys::Key;
use snug_proto::timestamp;
use snug_sql::Schema;

/// Conditions on a row, as the indexes have them: its access is `none`, or is not.
pub const FOR_CUSTOMERS: &str = "access = 4";
pub const FOR_SNUG: &str = "access <> 4";
pub const LINKS: &str = "is_link";

pub struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "auth";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_keys", include_str!("../migrations/0001_keys.sql")),
        ("0002_bypass_and_orders", include_str!("../migrations/0002_bypass_and_orders.sql")),
        ("0003_customers_keys", include_str!("../migrations/0003_customers_keys.sql")),
        ("0004_links", include_str!("../migrations/0004_links.sql")),
    ];
}

/// An entry of the log is the time of a change, which can be to many rows, or else the digest of a row that was deleted.
pub fn changed_at(entry: &str) -> Option<Micros> {
    entry.parse().ok()
}

pub mod row {
    snug_sql::entity! {
        "auth_keys" key { id: String }
        digest: String,
        hint: String,
        name: String,
        sub: String,
        owner: String,
        scopes: String,
        access: i32,
        bypass: bool,
        created_by: String,
        parent_id: Option<String>,
        created_at: i64,
        expires_at: Option<i64>,
        last_used_at: Option<i64>,
        revoked_at: Option<i64>,
        changed_at: i64,
        is_link: bool,
    }
}

impl row::Model {
    pub fn scope_list(&self) -> Vec<String> {
        self.scopes.split_whitespace().map(str::to_owned).collect()
    }
}

/// With no secret.
impl From<row::Model> for Key {
    fn from(row: row::Model) -> Self {
        Self {
            scopes: row.scope_list(),
            id: row.id,
            name: row.name,
            secret: String::new(),
            hint: row.hint,
            sub: row.sub,
            access: row.access,
            bypass: row.bypass,
            created_by: row.created_by,
            parent_id: row.parent_id,
            created_at: timestamp(row.created_at),
            expires_at: row.expires_at.and_then(timestamp),
            last_used_at: row.last_used_at.and_then(timestamp),
            revoked_at: row.revoked_at.and_then(timestamp),
        }
    }
}
