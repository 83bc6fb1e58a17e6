//! A plan's row.

use sea_orm::entity::prelude::*;
use snug_bucket::Space;
use snug_runtime::Error;

use crate::plan::Plan;
use crate::token::Signer;

#[derive(Clone, Debug, DeriveEntityModel)]
#[sea_orm(table_name = "throttle_plans")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub owner: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub space: i64,
    pub secret: String,
    pub definition: String,
    pub limits_since: i64,
    pub created_at: i64,
    pub updated_at: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl TryFrom<Model> for Plan {
    type Error = Error;

    fn try_from(row: Model) -> Result<Self, Error> {
        Ok(Self {
            owner: row.owner,
            id: row.id,
            definition: serde_json::from_str(&row.definition).map_err(Error::internal)?,
            overrides: Default::default(),
            space: Space(row.space),
            signer: Signer::new(&row.secret),
            limits_since: row.limits_since,
            created_at: row.created_at,
            updated_at: row.updated_at,
        })
    }
}
