//! The metrics that transactions have read, so that only one that has changed is read whole again.

use std::collections::BTreeSet;
use std::sync::Arc;

use sea_orm::ConnectionTrait;
use snug_runtime::Result;

use super::tables::metrics;
use crate::ledger::Metrics;
use crate::values::metric::Metric;
use crate::values::names::MetricId;

const MAX_METRICS: u64 = 10_000;

#[derive(Clone)]
pub struct MetricCache(moka::sync::Cache<MetricId, Arc<Metric>>);

impl Default for MetricCache {
    fn default() -> Self {
        Self(moka::sync::Cache::new(MAX_METRICS))
    }
}

impl MetricCache {
    pub fn offer(&self, metric: &Arc<Metric>) {
        if self.0.get(&metric.id).is_none_or(|known| known.updated_at < metric.updated_at) {
            self.0.insert(metric.id, metric.clone());
        }
    }

    /// Adds these metrics as they are now, and the budgets that they feed, but for those that have been deleted.
    pub async fn read(
        &self,
        on: &impl ConnectionTrait,
        mut wanted: BTreeSet<MetricId>,
        into: &mut Metrics,
    ) -> Result<()> {
        // The budgets that were known are asked for at once, which is nearly always all of them.
        let known: Vec<_> = wanted.iter().filter_map(|id| self.0.get(id)).collect();
        wanted.extend(known.iter().flat_map(|metric| &metric.links.budgets));
        wanted.retain(|id| !into.contains_key(id));
        while !wanted.is_empty() {
            let mut found = Vec::new();
            let mut changed = Vec::new();
            for (id, updated_at) in metrics::versions(on, wanted).await? {
                match self.0.get(&id).filter(|known| known.updated_at == updated_at) {
                    Some(known) => found.push(known),
                    None => changed.push(id),
                }
            }
            for metric in metrics::by_ids(on, &changed).await?.into_iter().map(Arc::new) {
                self.0.insert(metric.id, metric.clone());
                found.push(metric);
            }
            into.extend(found.iter().map(|metric| (metric.id, metric.clone())));
            wanted = found
                .iter()
                .flat_map(|metric| &metric.links.budgets)
                .filter(|id| !into.contains_key(id))
                .copied()
                .collect();
        }
        Ok(())
    }
}
