//! The tables' rows.

use sea_orm::EntityTrait;
use snug_api::{Error, Result};
use snug_bucket::Limits;
use snug_proto::platform_limiter::User;
use snug_sql::Change;

use crate::custom::{CustomLimit, NumberedBucket, number_buckets};
use crate::rules::{Assignment, Kind, Rule};

/// The `kind` of the default tier's row, whose `id` is empty.
pub const DEFAULT: &str = "default";

pub mod rule {
    snug_sql::entity! {
        "platform_limiter_rules" key { kind: String, id: String }
        name: String,
        max_requests: Option<i64>,
        window_seconds: Option<i64>,
        always_applies: bool,
        created_at: i64,
        updated_at: i64,
    }
}

pub mod user {
    snug_sql::entity! {
        "platform_limiter_users" key { principal_id: String }
        tier: Option<String>,
        bypass: bool,
        custom_limits: String,
        custom_buckets: String,
        created_at: i64,
        updated_at: i64,
    }
}

pub async fn find_rule(change: &Change, kind: &str, id: &str) -> Result<Option<rule::Model>> {
    // PostgreSQL refuses a NUL, and no id has one.
    if id.contains('\0') {
        return Ok(None);
    }
    Ok(rule::Entity::find_by_id((kind.to_owned(), id.to_owned())).one(&change.transaction).await?)
}

impl rule::Model {
    pub fn new(kind: &str, id: &str, name: &str, limits: Option<Limits>, at: i64) -> Self {
        Self {
            kind: kind.into(),
            id: id.into(),
            name: name.into(),
            max_requests: limits.map(|limits| limits.max_requests().into()),
            window_seconds: limits.map(|limits| limits.window_seconds().into()),
            always_applies: false,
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
            always: self.always_applies,
            created_at: self.created_at,
            updated_at: self.updated_at,
        })
    }
}

impl user::Model {
    /// The row that replaces `before`, whose custom limits hand on their buckets.
    pub fn new(user: &mut Assignment, before: Option<&Self>) -> Result<Self> {
        // Read as a whole, since a row of format 1 has limits whose buckets are not written down.
        let earlier = before.and_then(|row| row.read_custom_limits().ok()).unwrap_or_default();
        let buckets = number_buckets(&mut user.custom_limits, earlier.buckets);
        let User { principal_id, tier, bypass, custom_limits, .. } = User::from(&*user);
        Ok(Self {
            principal_id,
            tier,
            bypass,
            custom_limits: serde_json::to_string(&custom_limits).map_err(Error::internal)?,
            custom_buckets: serde_json::to_string(&buckets).map_err(Error::internal)?,
            created_at: user.created_at,
            updated_at: user.updated_at,
        })
    }

    fn read_custom_limits(&self) -> Result<CustomLimits> {
        let messages: Vec<snug_proto::platform_limiter::CustomLimit> =
            serde_json::from_str(&self.custom_limits).map_err(Error::internal)?;
        let mut limits = messages.into_iter().map(CustomLimit::try_from).collect::<Result<Vec<_>>>()?;
        let buckets = number_buckets(&mut limits, serde_json::from_str(&self.custom_buckets).map_err(Error::internal)?);
        Ok(CustomLimits { limits, buckets })
    }
}

#[derive(Default)]
struct CustomLimits {
    limits: Vec<CustomLimit>,
    buckets: Vec<NumberedBucket>,
}

impl TryFrom<user::Model> for Assignment {
    type Error = Error;

    fn try_from(row: user::Model) -> Result<Self> {
        let custom_limits = row.read_custom_limits()?.limits;
        let user::Model { principal_id, tier, bypass, created_at, updated_at, .. } = row;
        Ok(Self { principal_id, tier, bypass, custom_limits, created_at, updated_at })
    }
}
