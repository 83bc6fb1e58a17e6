//! What a change to a metric does to the users on its quota's tiers.

use std::fmt;

use anyhow::Result;
use serde_json::Value;

use crate::api::{Api, metric_path};

/// A tier that is removed while users are on it.
pub struct Removed {
    tier: String,
    users: u64,
}

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let users = if self.users == 1 { "user is" } else { "users are" };
        write!(
            f,
            "{} {users} on the removed tier {:?}, and will have the quota's limits in its place",
            self.users, self.tier
        )
    }
}

/// `tiers` replace those of the metric `stored`.
pub fn removed(api: &Api, stored: &Value, tiers: &Value) -> Result<Vec<Removed>> {
    let path = format!("{}/users", metric_path(stored["name"].as_str().unwrap_or_default()));
    let had = stored["quota"]["tiers"].as_object().into_iter().flat_map(|tiers| tiers.keys());
    let mut removed = Vec::new();
    for tier in had.filter(|tier| tiers.get(tier).is_none()) {
        let page = api.send_patiently(|| api.get(&path).query(&[("tier", tier.as_str()), ("page_size", "1")]))?;
        removed.push(Removed { tier: tier.clone(), users: page.text("total").parse()? });
    }
    removed.retain(|tier| tier.users > 0);
    Ok(removed)
}
