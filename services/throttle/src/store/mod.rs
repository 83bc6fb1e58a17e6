//! What Throttle keeps in SQL.

mod dry_run;
mod load;
mod overrides;
mod owners;
mod plans;
mod rows;
mod sweeper;
mod sweeps;

pub use owners::PlanOwners;
pub use plans::Plans;
pub use sweeper::start_sweeper;

pub struct Tables;

impl snug_sql::Schema for Tables {
    const PREFIX: &str = "throttle";
    const MIGRATIONS: &[(&str, &str)] = &[
        ("0001_plans", include_str!("../../migrations/0001_plans.sql")),
        ("0002_overrides", include_str!("../../migrations/0002_overrides.sql")),
        ("0003_sweeps", include_str!("../../migrations/0003_sweeps.sql")),
        ("0004_override_choices", include_str!("../../migrations/0004_override_choices.sql")),
        ("0005_choices_alone", include_str!("../../migrations/0005_choices_alone.sql")),
        ("0006_list_orders", include_str!("../../migrations/0006_list_orders.sql")),
    ];
}
