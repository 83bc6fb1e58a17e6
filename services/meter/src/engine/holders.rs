//! Finds whose a reservation is, for a caller that may commit anyone's. Lookups that are waiting share one query.

use std::sync::Arc;

use snug_runtime::batch::{Batcher, Capacity, Recovery, Worker};
use snug_runtime::sql::{Sql, in_time};
use snug_runtime::{Error, Result};

use crate::store::tables::reservations::{self, Reference};
use crate::values::names::UserId;

pub struct Holders(Sql);

impl Holders {
    pub fn open(sql: Sql) -> Arc<Batcher<Self>> {
        Batcher::new(Self(sql), Capacity { batches_at_once: 1, batch_weight: 1000, total_weight: 16_384 })
    }
}

impl Worker for Holders {
    type Job = Reference;
    type Answer = Option<UserId>;
    const STORE: &str = "the database";

    async fn run(&self, wanted: &[Reference]) -> Result<Vec<Option<UserId>>> {
        in_time(reservations::holders(self.0.reader(), wanted)).await
    }

    fn recovery(_: &Error) -> Recovery {
        Recovery::FailBatch
    }
}
