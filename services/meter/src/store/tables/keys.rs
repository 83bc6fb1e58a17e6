//! What rows are looked up by.

use snug_base::time::Micros;

use crate::store::query::row;
use crate::values::calendar::Window;
use crate::values::names::{AccountId, AccountKey, MetricId, UserId};

/// The conditions for these keys, as `bulk::matching` takes them.
pub const OF_USER: &str = "stored.customer = given.customer AND stored.user_id = given.user_id";
pub const OF_ACCOUNT: &str =
    "stored.customer = given.customer AND stored.metric_id = given.metric_id AND stored.user_id = given.user_id";

row! {
    pub struct ByCustomer { customer: i64 }
}

row! {
    pub struct ByUser { customer: i64, user_id: String }
}

row! {
    pub struct ByAccount { customer: i64, metric_id: i64, user_id: String }
}

row! {
    pub struct ByKey { customer: i64, metric_id: i64, user_id: String, key: String }
}

row! {
    pub struct AccountSince { customer: i64, metric_id: i64, user_id: String, since: i64 }
}

row! {
    pub struct UserWithin { customer: i64, user_id: String, start_at: i64, end_at: i64 }
}

row! {
    /// A user, and perhaps everyone below it.
    pub struct ByTeam { customer: i64, user_id: String, end_id: String }
}

impl ByUser {
    pub fn new(user: &UserId) -> Self {
        Self { customer: user.customer().into(), user_id: user.into() }
    }
}

impl ByAccount {
    pub fn new(AccountId { metric, user }: &AccountId) -> Self {
        Self { customer: user.customer().into(), metric_id: metric.0, user_id: user.into() }
    }

    pub fn id(self) -> AccountId {
        AccountId { metric: MetricId(self.metric_id), user: UserId::trusted(self.user_id) }
    }
}

impl ByKey {
    pub fn new(AccountKey { account, key }: &AccountKey) -> Self {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(account);
        Self { customer, metric_id, user_id, key: key.into() }
    }
}

impl AccountSince {
    pub fn new(account: &AccountId, since: Micros) -> Self {
        let ByAccount { customer, metric_id, user_id } = ByAccount::new(account);
        Self { customer, metric_id, user_id, since }
    }
}

impl UserWithin {
    pub fn new(user: &UserId, Window { start, end }: Window) -> Self {
        Self { customer: user.customer().into(), user_id: user.into(), start_at: start, end_at: end }
    }
}

impl ByTeam {
    pub fn new(user: &UserId, with_members: bool) -> Self {
        // `0` follows `/`, and no id holds U+0001.
        let end_id = format!("{user}{}", if with_members { '0' } else { '\u{1}' });
        Self { customer: user.customer().into(), user_id: user.into(), end_id }
    }

    /// The condition on a table of this name.
    pub fn holds(name: &str) -> String {
        format!(
            "{name}.customer = given.customer AND {name}.user_id >= given.user_id AND {name}.user_id < given.end_id \
             AND ({name}.user_id = given.user_id OR {name}.user_id >= given.user_id || '/')"
        )
    }
}
