//! Every metric and package, as of one moment.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use snug_api::Result;
use snug_base::time::Micros;

use super::metric::{Metric, not_found};
use super::names::MetricId;
use super::package::Packages;
use super::sources::Feeds;

#[derive(Default)]
pub struct Catalog {
    /// The time of the last change to a metric, a package or anyone's prices. A later change has a later one.
    pub version: Micros,
    /// The end of the last period that is closed for all users, or 0.
    pub closed_until: Micros,
    pub packages: Arc<Packages>,
    by_id: HashMap<MetricId, Arc<Metric>>,
    by_name: HashMap<String, MetricId>,
    feeds: HashMap<MetricId, Feeds>,
    /// For each `Order`, once a list has asked for it.
    sorted: [OnceLock<Vec<Arc<Metric>>>; 3],
}

/// What a list of metrics is sorted by. The name breaks ties.
#[derive(Clone, Copy)]
pub enum Order {
    Name,
    Created,
    Updated,
}

impl Catalog {
    pub fn new(
        metrics: impl Iterator<Item = Arc<Metric>>,
        packages: Arc<Packages>,
        version: Micros,
        closed_until: Micros,
    ) -> Self {
        let mut catalog = Self { version, closed_until, packages, ..Self::default() };
        metrics.for_each(|metric| catalog.put(metric));
        catalog
    }

    /// Adds a metric, or replaces the one with its id.
    pub fn put(&mut self, metric: Arc<Metric>) {
        self.remove(metric.id);
        for link in metric.links.sources.iter().filter(|link| link.is_current) {
            let Feeds(budgets) = self.feeds.entry(link.source).or_default();
            budgets.push(metric.id);
            budgets.sort();
        }
        if !metric.links.is_retired {
            self.by_name.insert(metric.name.clone(), metric.id);
        }
        self.by_id.insert(metric.id, metric);
    }

    pub fn remove(&mut self, id: MetricId) {
        self.sorted = Default::default();
        let Some(metric) = self.by_id.remove(&id) else { return };
        for link in &metric.links.sources {
            self.feeds.entry(link.source).and_modify(|feeds| feeds.0.retain(|&budget| budget != id));
        }
        if !metric.links.is_retired {
            self.by_name.remove(&metric.name);
        }
    }

    pub fn get(&self, id: MetricId) -> Option<&Arc<Metric>> {
        self.by_id.get(&id)
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn named(&self, name: &str) -> Result<&Arc<Metric>> {
        self.by_name.get(name).and_then(|&id| self.get(id)).ok_or_else(|| not_found(name))
    }

    /// In no order, and with the retired ones.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Metric>> {
        self.by_id.values()
    }

    /// Those that callers can see, in no order.
    pub fn live(&self) -> impl Iterator<Item = &Arc<Metric>> {
        self.all().filter(|metric| !metric.links.is_retired)
    }

    /// The same, ascending.
    pub fn sorted(&self, order: Order) -> &[Arc<Metric>] {
        let time = |metric: &Metric| match order {
            Order::Name => 0,
            Order::Created => metric.id.0,
            Order::Updated => metric.updated_at,
        };
        self.sorted[order as usize].get_or_init(|| {
            let mut metrics: Vec<_> = self.live().cloned().collect();
            metrics.sort_unstable_by(|a, b| (time(a), &a.name).cmp(&(time(b), &b.name)));
            metrics
        })
    }

    /// The budgets that a metric feeds now.
    pub fn feeds(&self, source: MetricId) -> &Feeds {
        static NONE: Feeds = Feeds(Vec::new());
        self.feeds.get(&source).unwrap_or(&NONE)
    }

    /// A metric, and each that is or was its source.
    pub fn counted_by(&self, id: MetricId) -> Vec<&Metric> {
        let counted = self.get(id).into_iter().flat_map(|metric| metric.counted_metrics());
        counted.filter_map(|id| Some(&**self.get(id)?)).collect()
    }

    /// Those of them that still exist.
    pub fn budgets<'a>(&'a self, feeds: &'a Feeds) -> impl Iterator<Item = &'a Metric> {
        feeds.0.iter().filter_map(|&budget| Some(&**self.get(budget)?))
    }

    /// The metrics that count some usage: its own first, and then its budgets.
    pub fn counting<'a>(
        &'a self,
        source: MetricId,
        feeds: &'a Feeds,
        at: Micros,
    ) -> impl Iterator<Item = &'a Arc<Metric>> {
        let linked_since = self.feeds(source).0.iter().filter(|&&budget| !feeds.has(budget));
        let candidates = [source].into_iter().chain(feeds.0.iter().chain(linked_since).copied());
        candidates.filter_map(|id| self.get(id)).filter(move |metric| metric.counts(source, feeds, at))
    }
}
