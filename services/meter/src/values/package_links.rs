//! Keeps packages and what they name fit for each other, as either is changed.

use snug_api::{Error, Result};
use snug_base::time::Micros;

use super::catalog::Catalog;
use super::metric::Metric;
use super::offer::{Named, Offer, PackagePrice};

impl Offer {
    /// What it needs of a metric that the metric lacks, if anything.
    pub fn misfit(&self, metric: &Metric, now: Micros) -> Option<String> {
        let is_priced = self.price(metric.id).is_some() || metric.prices.ahead(now).any(|it| it.tariff.is_some());
        if self.has_credit(metric.id) && (is_priced || !metric.definition.adds_up()) {
            return Some(
                "credits are for a wallet, or a metric that sums or counts and has no price; \
                 to include units of one that has, give it a first step of 0 in prices"
                    .into(),
            );
        }
        let currency = metric.measure().and_then(|measure| measure.currency()).filter(|_| metric.is_wallet());
        if self.wallet() == Some(metric.id) && currency != Some(&self.currency) {
            return Some(format!("a minimum is paid by a wallet in the package's currency, {}", self.currency.name()));
        }
        Some(metric.definition.check_tariff(self.price(metric.id)?).err()?.message)
    }

    /// The same of a budget, whose sources it may price.
    pub fn misfit_under(&self, budget: &Metric) -> Option<String> {
        let is_source = |id| budget.links.sources.iter().any(|link| link.source == id && link.is_current);
        self.prices.iter().filter(|price| is_source(price.metric.id)).find_map(|PackagePrice { metric, tariff }| {
            let needed = budget.measure()?.misfit(Some(tariff))?;
            Some(format!("{:?} feeds the budget {:?}, which needs {needed}", metric.name, budget.name))
        })
    }

    /// Whether anyone could be put on it, as the catalog is.
    pub fn check(&self, catalog: &Catalog, now: Micros) -> Result<()> {
        for Named { name, id } in self.metrics() {
            let metric = catalog.get(*id).filter(|metric| !metric.links.is_retired);
            let metric = metric.ok_or_else(|| Error::invalid(format!("its metric {name:?} has been deleted")))?;
            let under_budgets = || catalog.budgets(catalog.feeds(*id)).find_map(|budget| self.misfit_under(budget));
            if let Some(why) = self.misfit(metric, now).or_else(under_budgets) {
                return Err(Error::invalid(format!("the metric {name:?} does not fit: {why}")));
            }
        }
        let Some(Named { name, id }) = self.then() else { return Ok(()) };
        match catalog.packages.get(*id).filter(|then| !then.is_retired) {
            None => Err(Error::invalid(format!("trial.then: the package {name:?} has been deleted"))),
            Some(then) if then.latest().offer.trial.is_some() => Err(leads_to_a_trial(name)),
            Some(_) => Ok(()),
        }
    }
}

pub fn leads_to_a_trial(then: &str) -> Error {
    Error::invalid(format!("trial.then: {then:?} is a trial, and a trial cannot lead to one"))
}
