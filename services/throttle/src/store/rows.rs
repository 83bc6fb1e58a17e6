//! The tables' rows.

use snug_api::Error;
use snug_bucket::Space;
use snug_queue::CallerId;
use snug_sql::entities;

use crate::plan::{Definition, Plan};
use crate::token::Signer;
use crate::versioned;

entities! {
    pub mod plans = "throttle_plans" {
        primary_key(owner: String, id: String),
        space: i64,
        secret: String,
        definition: String,
        limits_since: i64,
        created_at: i64,
        updated_at: i64,
    }

    pub mod overrides = "throttle_overrides" {
        primary_key(space: i64, subject: String),
        choice: Option<String>,
        changed_at: i64,
    }

    pub mod sweeps = "throttle_sweeps" {
        primary_key(queued_at: i64),
        space: i64,
        keep_seconds: Option<i64>,
        due_at: i64,
    }

    pub mod subject_sweeps = "throttle_subject_sweeps" {
        primary_key(queued_at: i64),
        space: i64,
        subject: String,
        keep_seconds: i64,
    }

    pub mod sweeper = "throttle_sweeper" {
        primary_key(free_at: i64),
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
