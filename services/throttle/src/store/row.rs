//! A plan's row.

use sea_orm::entity::prelude::*;
use snug_api::Error;
use snug_bucket::Space;
use snug_queue::CallerId;

use crate::plan::{Definition, Plan};
use crate::token::Signer;
use crate::versioned;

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
        let definition: Definition = versioned::read(row.definition.as_bytes())?;
        Ok(Self {
            owner_id: CallerId::of(&row.owner),
            owner: row.owner,
            id: row.id,
            limits: definition.limit_set(),
            definition,
            overrides: Default::default(),
            space: Space(row.space),
            signer: Signer::new(&row.secret),
            limits_since: row.limits_since,
            created_at: row.created_at,
            updated_at: row.updated_at,
        })
    }
}
