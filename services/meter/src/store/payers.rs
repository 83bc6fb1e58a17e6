//! Divides users into pages, so that closing a period for all of them takes bounded memory.

use std::collections::HashSet;

use snug_runtime::Result;
use snug_runtime::sql::Scan;

use super::query::{self, Number, Parameters, row};
use super::tables::{charges, closures, metrics, rollups};
use crate::values::names::{IdRange, MetricId, Whose};

/// Of a user and a metric, about.
const PAIRS_IN_A_PAGE: usize = 10_000;
const MIN_USERS: usize = 100;

row! {
    struct Boundary { user_id: String }
}

/// The metrics under which those users may have usage.
pub async fn metrics_used(scan: &mut Scan, whose: &Whose) -> Result<HashSet<MetricId>> {
    let mut parameters = Parameters::default();
    let only = parameters.only(whose);
    let any = format!("(SELECT 1 FROM {} WHERE metric_id = known.id {only} LIMIT 1) = 1", rollups::TABLE);
    let mut used = HashSet::new();
    let visit = |Number { number }| {
        used.insert(MetricId(number));
        Ok(())
    };
    query::each(scan, format!("SELECT id FROM {} known WHERE {any}", metrics::TABLE), parameters, visit).await?;
    Ok(used)
}

/// Pages cover every id that there could be, so a user who appears meanwhile is in one of them.
pub async fn page_from(scan: &mut Scan, start: String) -> Result<IdRange> {
    let used = metrics_used(scan, &Whose::Everyone).await?;
    let users = (PAIRS_IN_A_PAGE / used.len().max(1)).max(MIN_USERS);
    let of_metric = |metric: MetricId| (format!("{} WHERE metric_id = {}", rollups::TABLE, metric.0), users);
    let others = [charges::TABLE, closures::TABLE].map(|table| (format!("{table} WHERE true"), PAIRS_IN_A_PAGE));
    let mut ends = Vec::new();
    for (rows, users) in used.into_iter().map(of_metric).chain(others) {
        // It steps from one user to the next in the index, however many rows each has.
        let next = |after| format!("(SELECT min(user_id) FROM {rows} AND user_id > {after})");
        let select = format!(
            "WITH RECURSIVE walk (id, place) AS (SELECT {}, 1 UNION ALL \
             SELECT {}, place + 1 FROM walk WHERE id IS NOT NULL AND place < {users}) \
             SELECT id FROM walk WHERE place = {users} AND id IS NOT NULL",
            next("$1"),
            next("walk.id"),
        );
        let visit = |Boundary { user_id }| {
            ends.push(user_id);
            Ok(())
        };
        query::each(scan, select, [start.as_str().into()], visit).await?;
    }
    Ok(IdRange { start, end: ends.into_iter().min() })
}
