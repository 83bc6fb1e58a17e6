//! What a change to a package comes to, or why it is refused; and what packages need of a change to a metric.

use snug_api::{Code, Error, Result};
use snug_sql::Connection;

use super::proposal::Proposal;
use super::tables::profiles::{ProfileRow, Selection};
use crate::billing::Held;
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;
use crate::values::offer::Offer;
use crate::values::package::{NewPackage, Package};

const MAX_PACKAGES: usize = 1000;

/// Is given the package as it is, unless it is new, and the catalog.
pub type PackageEdit = Box<dyn FnOnce(Option<&Package>, &Catalog) -> Result<NewPackage> + Send>;

pub enum PackageChange {
    Create(PackageEdit),
    Update(PackageEdit),
    Migrate,
    Delete,
}

impl<C: Connection> Proposal<'_, C> {
    /// The package as it would be.
    pub async fn change_package(&self, id: &str, change: PackageChange) -> Result<Package> {
        let (catalog, now) = (self.catalog, self.now);
        let before = catalog.packages.named(id);
        match change {
            PackageChange::Create(edit) => {
                let new = edit(None, catalog)?;
                if before.is_ok() {
                    return Err(Code::AlreadyExists.because(format!("the package {id:?} already exists")));
                }
                if catalog.packages.live().count() >= MAX_PACKAGES {
                    return Err(Error::invalid(format!(
                        "there are {MAX_PACKAGES} packages already, which is the limit"
                    )));
                }
                new.offer.check(catalog, now)?;
                Package::new(new, now)
            }
            PackageChange::Update(edit) => {
                let before = before?;
                let new = edit(Some(before), catalog)?;
                new.offer.check(catalog, now)?;
                if let Some(trial) = self.trial_before(before).await?.filter(|_| new.offer.trial.is_some()) {
                    return Err(Error::invalid(format!(
                        "the trial {trial:?} leads to {id:?}, so that cannot be a trial"
                    )));
                }
                before.edited(new, now)
            }
            PackageChange::Migrate => before?.migrated(now),
            PackageChange::Delete => {
                let before = before?;
                let in_use = |why: String| Code::PackageInUse.because(format!("the package {id:?} is in use: {why}"));
                if self.has_subscriber(before, |_| true).await? {
                    return Err(in_use("a customer is on it, or is due to be".into()));
                }
                if let Some(trial) = self.trial_before(before).await? {
                    return Err(in_use(format!("the trial {trial:?} leads to it")));
                }
                Ok(Package { is_retired: true, updated_at: now, ..before.clone() })
            }
        }
    }

    /// Refuses a change to a metric if `misfit` finds fault with an offer that is in use.
    pub(super) async fn check_offers(&self, metric: &str, misfit: impl Fn(&Offer) -> Option<String>) -> Result<()> {
        match self.offer_in_use(misfit).await? {
            Some((package, why)) => {
                Err(Code::MetricInUse.because(format!("the package {package:?} needs the metric {metric:?}: {why}")))
            }
            None => Ok(()),
        }
    }

    async fn trial_before(&self, package: &Package) -> Result<Option<&str>> {
        let leads_here = |offer: &Offer| offer.then().filter(|then| then.id == package.key).map(drop);
        Ok(self.offer_in_use(leads_here).await?.map(|(trial, ())| trial))
    }

    /// The first package with an offer in which `find` finds something. An offer is in use if it is the latest, or if
    /// someone is on it.
    async fn offer_in_use<T>(&self, find: impl Fn(&Offer) -> Option<T>) -> Result<Option<(&str, T)>> {
        for package in self.catalog.packages.live() {
            let Some((version, found)) =
                package.versions.iter().rev().find_map(|it| Some((it.number, find(&it.offer)?)))
            else {
                continue;
            };
            if version == package.latest().number || self.has_subscriber(package, |offer| find(offer).is_some()).await?
            {
                return Ok(Some((&package.id, found)));
            }
        }
        Ok(None)
    }

    /// Whether anyone is on such an offer of a package, or is due to be.
    async fn has_subscriber(&self, package: &Package, is_such: impl Fn(&Offer) -> bool) -> Result<bool> {
        let is_it = |held: Held<'_>| held.package.key == package.key && is_such(held.offer);
        let selection = Selection { package: Some(package.key), ..Selection::default() };
        let is_on_it = |row: ProfileRow| {
            let profile = row.profile(&self.catalog.packages)?;
            let from_now = Window::from(profile.present(self.now));
            Ok(profile.timeline().is_some_and(|it| it.spans(from_now).filter_map(|(_, held)| held).any(is_it)))
        };
        selection.any(self.on, is_on_it).await
    }
}
