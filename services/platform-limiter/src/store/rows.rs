//! The tables' rows.

use snug_bucket::Limits;
use snug_proto::platform_limiter::User;
use snug_runtime::{Error, Result};

use crate::rules::{Assignment, CustomLimit, Kind, Rule};

/// The `kind` of the default tier's row, whose `id` is empty.
pub const DEFAULT: &str = "default";

pub mod rule {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel, serde::Serialize)]
    #[sea_orm(table_name = "platform_limiter_rules")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub kind: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub name: String,
        pub max_requests: Option<i64>,
        pub window_seconds: Option<i64>,
        pub created_at: i64,
        pub updated_at: i64,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

pub mod user {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel, serde::Serialize)]
    #[sea_orm(table_name = "platform_limiter_users")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub principal_id: String,
        pub tier: Option<String>,
        pub bypass: bool,
        pub custom_limits: String,
        pub created_at: i64,
        pub updated_at: i64,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

impl rule::Model {
    pub fn new(kind: &str, id: &str, name: &str, limits: Option<Limits>, at: i64) -> Self {
        Self {
            kind: kind.into(),
            id: id.into(),
            name: name.into(),
            max_requests: limits.map(|limits| limits.max_requests().into()),
            window_seconds: limits.map(|limits| limits.window_seconds().into()),
            created_at: at,
            updated_at: at,
        }
    }

    pub fn limits(&self) -> Result<Limits> {
        Limits::new(self.max_requests.unwrap_or_default(), self.window_seconds.unwrap_or_default())
    }

    pub fn into_rule(self, kind: Kind) -> Result<Rule> {
        let pattern = kind.pattern(&self.name)?;
        let limits = self.limits()?;
        Ok(Rule {
            kind,
            id: self.id,
            name: self.name,
            pattern,
            limits,
            created_at: self.created_at,
            updated_at: self.updated_at,
        })
    }
}

impl TryFrom<&Assignment> for user::Model {
    type Error = Error;

    fn try_from(user: &Assignment) -> Result<Self> {
        let User { principal_id, tier, bypass, custom_limits, .. } = user.into();
        let custom_limits = serde_json::to_string(&custom_limits).map_err(Error::internal)?;
        Ok(Self { principal_id, tier, bypass, custom_limits, created_at: user.created_at, updated_at: user.updated_at })
    }
}

impl TryFrom<user::Model> for Assignment {
    type Error = Error;

    fn try_from(row: user::Model) -> Result<Self> {
        let user::Model { principal_id, tier, bypass, custom_limits, created_at, updated_at } = row;
        let custom_limits: Vec<snug_proto::platform_limiter::CustomLimit> =
            serde_json::from_str(&custom_limits).map_err(Error::internal)?;
        let custom_limits = custom_limits.into_iter().map(CustomLimit::try_from).collect::<Result<_>>()?;
        Ok(Self { principal_id, tier, bypass, custom_limits, created_at, updated_at })
    }
}
