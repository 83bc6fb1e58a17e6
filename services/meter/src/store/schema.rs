//! The meter's migrations.

use snug_sql::Schema;

pub struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "meter";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_ledger", include_str!("../../migrations/0001_ledger.sql")),
        ("0002_outbox", include_str!("../../migrations/0002_outbox.sql")),
        ("0003_edges", include_str!("../../migrations/0003_edges.sql")),
        ("0004_billing", include_str!("../../migrations/0004_billing.sql")),
        ("0005_days", include_str!("../../migrations/0005_days.sql")),
        ("0006_customers", include_str!("../../migrations/0006_customers.sql")),
        ("0007_retention", include_str!("../../migrations/0007_retention.sql")),
        ("0008_subscriptions", include_str!("../../migrations/0008_subscriptions.sql")),
        ("0009_support", include_str!("../../migrations/0009_support.sql")),
    ];
}
