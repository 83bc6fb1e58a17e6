//! The tables' rows.

use snug_sql::Schema;

pub struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "standings";
    const MIGRATIONS: &[(&str, &str)] = &[("0001_standings", include_str!("../migrations/0001_standings.sql"))];
}

pub mod packages {
    snug_sql::entity! {
        "standings_packages" key { key: i64 }
        tier: String, platform_tier: String, changed_at: i64,
    }
}

pub mod customers {
    snug_sql::entity! {
        "standings_customers" key { digest: String }
        standing: String,
    }
}
