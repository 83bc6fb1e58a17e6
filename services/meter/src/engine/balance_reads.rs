//! Reads accounts for checks, with no lock. Checks that are waiting share one query.

use std::sync::Arc;

use snug_runtime::batch::{Batcher, Capacity, Recovery, Worker};
use snug_runtime::sql::{Sql, in_time};
use snug_runtime::{Code, Error, Result};

use crate::store::balance_read::{self, BalanceRead, Wanted};

pub struct BalanceReads(Sql);

impl BalanceReads {
    pub fn open(sql: Sql) -> Arc<Batcher<Self>> {
        Batcher::new(Self(sql), Capacity { batches_at_once: 2, batch_weight: 500, total_weight: 16_384 })
    }
}

impl Worker for BalanceReads {
    type Job = Wanted;
    type Answer = BalanceRead;
    const STORE: &str = "the database";

    async fn run(&self, wanted: &[Wanted]) -> Result<Vec<BalanceRead>> {
        in_time(balance_read::at(self.0.reader(), wanted)).await
    }

    /// An internal error is the fault of some account's data, and not of the database.
    fn recovery(error: &Error) -> Recovery {
        if error.code == Code::Internal { Recovery::RunEachAlone } else { Recovery::FailBatch }
    }
}
