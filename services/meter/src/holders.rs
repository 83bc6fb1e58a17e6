//! Finds whose a reservation is, for a caller that may commit anyone's. Lookups that are waiting share one query.

use snug_runtime::sql::in_time;
use snug_runtime::{Context, Error, Result};
use tokio::sync::{mpsc, oneshot};

use crate::store::Queries;

const MAX_WAITING: usize = 16_384;
const PER_QUERY: usize = 1000;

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
                let mut found = in_time(queries.holders(wanted)).await;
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
        let queued = self.0.try_send(Lookup { metric_id, reservation, answer });
        queued.map_err(|_| Error::unavailable("too much is waiting for the database; try again shortly"))?;
        answered.await.map_err(|_| Error::unavailable("the server is shutting down"))?
    }
}
