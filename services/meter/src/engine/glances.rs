//! Reads accounts for checks, with no lock. Checks that are waiting share one query.

use std::sync::Arc;

use snug_runtime::batch::{Batcher, Capacity, Recovery, Worker};
use snug_runtime::sql::{Sql, in_time};
use snug_runtime::{Code, Error, Result};

use crate::store::glance::{self, Glance, Wanted};

pub struct Glances(Sql);

impl Glances {
    pub fn open(sql: Sql) -> Arc<Batcher<Self>> {
        Batcher::new(Self(sql), Capacity { batches_at_once: 2, batch_weight: 500, total_weight: 16_384 })
    }
}

impl Worker for Glances {
    type Job = Wanted;
    type Answer = Glance;
    const STORE: &str = "the database";

    async fn run(&self, wanted: &[Wanted]) -> Result<Vec<Glance>> {
        in_time(glance::at(self.0.reader(), wanted)).await
    }

    /// An internal error is the fault of some account's data, and not of the database.
    fn recovery(error: &Error) -> Recovery {
        if error.code == Code::Internal { Recovery::RunEachAlone } else { Recovery::FailBatch }
    }
}
