//! A copy of the catalog that takes changes in memory.

use std::sync::Arc;

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Pool;

use super::catalog::CatalogStore;
use super::package_proposal::PackageChange;
use super::proposal::{Deletion, Edit, Proposal};
use crate::values::catalog::Catalog;
use crate::values::metric::{Metric, NewMetric};
use crate::values::names::MetricId;

pub struct DryRun<'a> {
    store: &'a CatalogStore,
    pub catalog: Catalog,
    /// Each change has a time of its own, since that is a new metric's id.
    pub now: Micros,
}

impl CatalogStore {
    pub async fn dry_run(&self, now: Micros) -> Result<DryRun<'_>> {
        let stored = self.fresh().await?;
        let catalog = Catalog::new(stored.all().cloned(), stored.packages.clone(), stored.version, stored.closed_until);
        Ok(DryRun { store: self, now: now.max(catalog.version + 1), catalog })
    }
}

impl DryRun<'_> {
    pub async fn create(&mut self, name: String, new: NewMetric) -> Result<()> {
        let metric = self.proposal().create(name, new).await?;
        self.keep(vec![metric], &[]);
        Ok(())
    }

    pub async fn update(&mut self, name: &str, edit: impl Edit) -> Result<()> {
        let metric = self.proposal().update(self.catalog.named(name)?, edit).await?;
        self.keep(vec![metric], &[]);
        Ok(())
    }

    pub async fn delete(&mut self, name: &str) -> Result<()> {
        let Deletion { changed, gone } = self.proposal().delete(self.catalog.named(name)?, false).await?;
        self.keep(changed, &gone);
        Ok(())
    }

    pub async fn change_package(&mut self, id: &str, change: PackageChange) -> Result<()> {
        let package = self.proposal().change_package(id, change).await?;
        Arc::make_mut(&mut self.catalog.packages).put(package);
        self.now += 1;
        Ok(())
    }

    fn proposal(&self) -> Proposal<'_, Pool> {
        let CatalogStore { sql, own_prices, .. } = self.store;
        Proposal { on: sql.reader(), writer: None, catalog: &self.catalog, own_prices, now: self.now }
    }

    fn keep(&mut self, changed: Vec<Metric>, gone: &[MetricId]) {
        changed.into_iter().for_each(|metric| self.catalog.put(Arc::new(metric)));
        gone.iter().for_each(|&id| self.catalog.remove(id));
        self.now += 1;
    }
}
