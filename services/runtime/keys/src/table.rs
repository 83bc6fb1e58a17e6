//! A key as it is stored.

use snug_sql::Schema;

pub struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "auth";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_keys", include_str!("../migrations/0001_keys.sql")),
        ("0002_bypass_and_orders", include_str!("../migrations/0002_bypass_and_orders.sql")),
    ];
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
    }
}

impl row::Model {
    pub fn scope_list(&self) -> Vec<String> {
        self.scopes.split_whitespace().map(str::to_owned).collect()
    }
}
