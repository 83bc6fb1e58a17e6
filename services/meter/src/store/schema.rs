//! The meter's migrations, and the indexes that are built beside them.

use snug_runtime::sql::{Index, Schema};

pub struct Tables;

impl Schema for Tables {
    const PREFIX: &str = "meter";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_ledger", include_str!("../../migrations/0001_ledger.sql")),
        ("0002_outbox", include_str!("../../migrations/0002_outbox.sql")),
        ("0003_edges", include_str!("../../migrations/0003_edges.sql")),
        ("0004_billing", include_str!("../../migrations/0004_billing.sql")),
        ("0005_days", include_str!("../../migrations/0005_days.sql")),
    ];
}

/// A query can use one only if it repeats the condition, even one that always holds. Otherwise a plan for a lookup by
/// key, made while the table was small, could choose it and go on scanning.
pub const INDEXES: &[Index] = &[
    // New events go at its end. One by user as well would cost a tenth of the rate of ingest.
    Index { name: "meter_events_by_time", on: "meter_events (metric_id, at) WHERE at >= 0" },
    Index { name: "meter_ranked_events_by_time", on: "meter_events (metric_id, user_id, at) WHERE rank <> ''" },
    Index {
        name: "meter_reservations_by_user_and_time",
        on: "meter_reservations (metric_id, user_id, created_at) WHERE created_at >= 0",
    },
];
