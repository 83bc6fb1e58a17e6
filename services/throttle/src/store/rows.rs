//! The tables' rows.

use snug_api::Error;
use snug_bucket::Space;
use snug_queue::CallerId;

use crate::plan::{Definition, Plan};
use crate::token::Signer;
use crate::versioned;

pub mod plans {
    snug_sql::entity! {
        "throttle_plans" key { owner: String, id: String }
        space: i64,
        secret: String,
        definition: String,
        limits_since: i64,
        created_at: i64,
        updated_at: i64,
    }
}

pub mod overrides {
    snug_sql::entity! {
        "throttle_overrides" key { space: i64, subject: String }
        choice: Option<String>,
        changed_at: i64,
    }
}

pub mod sweeps {
    snug_sql::entity! {
        "throttle_sweeps" key { queued_at: i64 }
        space: i64,
        keep_seconds: Option<i64>,
        due_at: i64,
    }
}

pub mod subject_sweeps {
    snug_sql::entity! {
        "throttle_subject_sweeps" key { queued_at: i64 }
        space: i64,
        subject: String,
        keep_seconds: i64,
    }
}

pub mod sweeper {
    snug_sql::entity! {
        "throttle_sweeper" key { free_at: i64 }
    }
}

impl TryFrom<plans::Model> for Plan {
    type Error = Error;

    fn try_from(row: plans::Model) -> Result<Self, Error> {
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
