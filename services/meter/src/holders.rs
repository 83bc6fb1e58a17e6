//! Finds whose a reservation is, for a caller that may commit anyone's. Lookups that are waiting share one query.

use std::time::Duration;

use snug_runtime::{Context, Error, Result};
use tokio::sync::{mpsc, oneshot};

use crate::store::Queries;

const MAX_WAITING: usize = 16_384;
const PER_QUERY: usize = 1000;
/// A query on a connection whose server has vanished must not hold up those behind it for ever.
const QUERY_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Holders(mpsc::Sender<Lookup>);

struct Lookup {
    metric_id: i64,
    reservation: String,
    answer: oneshot::Sender<Result<Option<String>>>,
}

impl Holders {
    pub fn start(context: &Context) -> Self {
        let (queries, (sender, mut waiting)) = (Queries(context.sql.clone()), mpsc::channel(MAX_WAITING));
        context.tasks.spawn_until_stopped(async move {
            let mut lookups = Vec::<Lookup>::new();
            while waiting.recv_many(&mut lookups, PER_QUERY).await > 0 {
                let wanted = lookups.iter().map(|lookup| (lookup.metric_id, lookup.reservation.as_str())).collect();
                let found = tokio::time::timeout(QUERY_TIMEOUT, queries.holders(wanted)).await;
                let mut found = found.unwrap_or_else(|_| Err(busy()));
                for (place, Lookup { answer, .. }) in (0..).zip(lookups.drain(..)) {
                    let _ =
                        answer.send(found.as_mut().map(|found| found.remove(&place)).map_err(|error| error.clone()));
                }
            }
        });
        Self(sender)
    }

    pub async fn of(&self, metric_id: i64, reservation: String) -> Result<Option<String>> {
        let (answer, answered) = oneshot::channel();
        self.0.try_send(Lookup { metric_id, reservation, answer }).map_err(|_| busy())?;
        answered.await.map_err(|_| busy())?
    }
}

fn busy() -> Error {
    Error::unavailable("the database did not answer in time; try again shortly")
}
