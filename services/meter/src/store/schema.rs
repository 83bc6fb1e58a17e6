//! The meter's migrations.

pub struct Tables;

impl snug_runtime::sql::Schema for Tables {
    const PREFIX: &str = "meter";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_ledger", include_str!("../../migrations/0001_ledger.sql")),
        ("0002_outbox", include_str!("../../migrations/0002_outbox.sql")),
    ];
}
