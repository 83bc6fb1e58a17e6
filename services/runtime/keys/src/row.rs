//! A key as it is stored.

use sea_orm::entity::prelude::*;
use snug_sql::Schema;

pub struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "auth";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_keys", include_str!("../migrations/0001_keys.sql")),
        ("0002_bypass_and_orders", include_str!("../migrations/0002_bypass_and_orders.sql")),
    ];
}

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "auth_keys")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub digest: String,
    pub hint: String,
    pub name: String,
    pub sub: String,
    pub owner: String,
    pub scopes: String,
    pub access: i32,
    pub bypass: bool,
    pub created_by: String,
    pub parent_id: Option<String>,
    pub created_at: i64,
    pub expires_at: Option<i64>,
    pub last_used_at: Option<i64>,
    pub revoked_at: Option<i64>,
    pub changed_at: i64,
}

impl Model {
    pub fn scope_list(&self) -> Vec<String> {
        self.scopes.split_whitespace().map(str::to_owned).collect()
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
