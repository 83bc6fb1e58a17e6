//! Metrics, and the rules for what one may hold.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use snug_api::{Code, Error, Etag, Result, text, with_plain_fields};
use snug_base::time::Micros;

use super::dimensions::Dimensions;
use super::history::PriceHistory;
use super::money::Currency;
use super::names::{AccountId, MetricId, UserId, Whose};
use super::quota::Quota;
use super::retention::Horizon;
use super::sources::{Feeds, Links, Measure, SOURCE, Sources};
use super::tariff::Tariff;

const MAX_NAME_BYTES: usize = 128;
const MAX_DIMENSIONS: usize = 8;
const MAX_LABEL_BYTES: usize = 64;
const MAX_DEPTH: usize = 4;

/// A stored metric.
#[derive(Clone)]
pub struct Metric {
    pub name: String,
    pub id: MetricId,
    pub definition: Definition,
    pub prices: Arc<PriceHistory>,
    /// It rises with each change to a user's own prices, and is 0 until the first.
    pub own_prices_version: Micros,
    pub links: Links,
    pub horizon: Horizon,
    pub updated_at: Micros,
}

with_plain_fields! {
    /// What an admin sets, but for prices.
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Definition {
        plain description: String,
        plain unit: String,
        pub aggregation: Aggregation,
        plain dimensions: Vec<String>,
        plain unique_by: String,
        pub quota: Option<Quota>,
        plain delegates_only: bool,
        pub sources: Option<Sources>,
        plain nested: bool,
        #[serde(default)]
        pub retain_days: Option<u32>,
    }
    pub macro convert_definition;
}

/// A metric as an admin writes it.
pub struct NewMetric {
    pub definition: Definition,
    pub price: Option<Tariff>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aggregation {
    Sum,
    Count,
    Max,
    Latest,
    UniqueCount,
}

pub fn is_valid_name(name: &str) -> bool {
    // No URL can name `.` or `..`.
    !matches!(name, "" | "." | "..")
        && name.len() <= MAX_NAME_BYTES
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-'))
}

pub fn check_name(name: &str) -> Result<()> {
    if is_valid_name(name) {
        return Ok(());
    }
    let rule = format!("1 to {MAX_NAME_BYTES} of a-z, 0-9, '.', '_' and '-'");
    Err(Error::invalid(format!("a metric's name must be {rule}, not {name:?}")))
}

pub fn not_found(name: &str) -> Error {
    Code::MetricNotFound.because(format!("there is no metric {name:?}"))
}

impl Definition {
    pub fn checked(self) -> Result<Self> {
        text::description(&self.description)?;
        text::optional_name("unit", &self.unit, MAX_LABEL_BYTES)?;
        text::count("dimensions", self.dimensions.len(), MAX_DIMENSIONS)?;
        self.dimensions.iter().try_for_each(|name| text::name("a dimension's name", name, MAX_LABEL_BYTES))?;
        let distinct: BTreeSet<_> = self.dimensions.iter().map(|name| name.to_lowercase()).collect();
        if distinct.len() < self.dimensions.len() {
            return Err(Error::invalid("dimensions has a name twice, letter case aside"));
        }
        let counts_values = self.aggregation == Aggregation::UniqueCount;
        if counts_values && !self.has_dimension(&self.unique_by) {
            return Err(Error::invalid("unique_count needs unique_by to name one of the dimensions"));
        }
        if !counts_values && !self.unique_by.is_empty() {
            return Err(Error::invalid("unique_by is only for the aggregation unique_count"));
        }
        if !self.adds_up() && self.quota.is_some() {
            return Err(Error::invalid("only the aggregations sum and count take a quota"));
        }
        if !self.nested && self.quota.as_ref().is_some_and(Quota::has_member_limits) {
            return Err(Error::invalid("quota.member, and a tier's, is only for a metric that is nested"));
        }
        let is_wallet = self.sources.as_ref().is_some_and(|sources| matches!(sources.measure, Measure::Wallet(_)));
        if !is_wallet && self.quota.as_ref().is_some_and(|quota| quota.alert_on_credit_spent) {
            return Err(Error::invalid("quota.alert_on_credit_spent is only for a wallet"));
        }
        if self.sources.is_some() && (self.aggregation != Aggregation::Sum || !self.dimensions.is_empty()) {
            return Err(Error::invalid("a metric with sources has the aggregation sum, and no dimensions of its own"));
        }
        Ok(self)
    }

    pub fn check_tariff(&self, tariff: &Tariff) -> Result<()> {
        if self.sources.is_some() {
            return Err(Error::invalid("a metric with sources takes no price; its sources have theirs"));
        }
        if !self.adds_up() && tariff.has_rules() {
            return Err(Error::invalid("only the aggregations sum and count take a price with rules"));
        }
        match tariff.names().find(|name| !self.has_dimension(name)) {
            Some(name) => {
                Err(Error::invalid(format!("the price's rules name {name:?}, which is not one of the dimensions")))
            }
            None => Ok(()),
        }
    }

    /// Whether its usage accumulates, and so can be budgeted.
    pub fn adds_up(&self) -> bool {
        matches!(self.aggregation, Aggregation::Sum | Aggregation::Count)
    }

    pub fn is_ranked(&self) -> bool {
        matches!(self.aggregation, Aggregation::Max | Aggregation::Latest)
    }

    pub fn has_dimension(&self, name: &str) -> bool {
        self.dimensions.iter().any(|known| known == name) || (self.sources.is_some() && name == SOURCE)
    }

    /// The dimension whose values are counted, if any is.
    pub fn counted_dimension(&self) -> Option<&str> {
        Some(self.unique_by.as_str()).filter(|name| !name.is_empty())
    }
}

impl NewMetric {
    pub fn into_metric(self, name: String, now: Micros) -> Metric {
        let prices = Arc::new(PriceHistory::opening_with(self.price));
        let (id, links) = (MetricId(now), Links::default());
        let (definition, horizon) = (self.definition, Horizon::default());
        Metric { name, id, definition, prices, own_prices_version: 0, links, horizon, updated_at: now }
    }
}

impl Metric {
    /// It changes as a price begins too, or an edit that was made for the old price would bring that back.
    pub fn etag(&self, now: Micros) -> Etag {
        Etag::of(&(self.updated_at, self.own_prices_version, self.prices.at(now.max(self.updated_at)).from))
    }

    /// Whether any user has had a price of its own.
    pub fn has_own_prices(&self) -> bool {
        self.own_prices_version > 0
    }

    /// What it counts, if it is a budget.
    pub fn measure(&self) -> Option<&Measure> {
        self.definition.sources.as_ref().map(|sources| &sources.measure)
    }

    pub fn counts_cost(&self) -> bool {
        self.measure().is_some_and(|measure| measure.currency().is_some())
    }

    pub fn is_wallet(&self) -> bool {
        matches!(self.measure(), Some(Measure::Wallet(_)))
    }

    /// Whether it counts usage of `source` that fed these budgets when it arrived.
    pub fn counts(&self, source: MetricId, feeds: &Feeds, at: Micros) -> bool {
        source == self.id || feeds.has(self.id) || self.links.counts_from(source).is_some_and(|from| at >= from)
    }

    /// Itself, and each that is or was its source.
    pub fn counted_metrics(&self) -> impl Iterator<Item = MetricId> {
        [self.id].into_iter().chain(self.links.sources.iter().map(|link| link.source))
    }

    /// Who is billed for a user's usage.
    pub fn payer(&self, user: &UserId) -> UserId {
        if self.definition.nested { UserId::trusted(user.root()) } else { user.clone() }
    }

    /// The same, as text.
    pub fn payer_id<'a>(&self, user: &'a UserId) -> &'a str {
        if self.definition.nested { user.root() } else { user.as_ref() }
    }

    /// A user's account, and in a team those above it.
    pub fn levels(&self, user: &UserId) -> impl Iterator<Item = AccountId> + use<'_> {
        let users = std::iter::successors(Some(user.clone()), |user| self.definition.nested.then(|| user.parent())?);
        users.map(|user| AccountId { metric: self.id, user })
    }

    /// What a price that names none is in.
    pub fn currency(&self, now: Micros) -> Currency {
        let mut prices = [self.prices.at(now)].into_iter().chain(self.prices.all().rev());
        prices.find_map(|dated| dated.tariff).map(|tariff| tariff.currency().clone()).unwrap_or_default()
    }

    /// Whether this user may have a new event with these dimensions.
    pub fn check_event(&self, user: &UserId, dimensions: &Dimensions) -> Result<()> {
        if self.measure().is_some() {
            return Err(Error::invalid(format!("{:?} is a budget, and counts only its sources' events", self.name)));
        }
        self.check_user(user)?;
        self.check_dimensions(dimensions)?;
        if let Some(name) = self.definition.counted_dimension().filter(|name| dimensions.get(name).is_none()) {
            return Err(Error::invalid(format!("the dimension {name:?} is required, since its values are counted")));
        }
        Ok(())
    }

    pub fn check_dimensions(&self, dimensions: &Dimensions) -> Result<()> {
        match dimensions.names().find(|name| !self.definition.has_dimension(name)) {
            Some(name) => Err(Error::invalid(format!("the metric {:?} has no dimension {name:?}", self.name))),
            None => Ok(()),
        }
    }

    pub fn check_user(&self, user: &UserId) -> Result<()> {
        let parts = || user.as_ref().split('/');
        if self.definition.nested && (parts().count() > MAX_DEPTH || parts().any(str::is_empty)) {
            let rule = format!("up to {MAX_DEPTH} parts between slashes, none of them empty");
            return Err(Error::invalid(format!("the metric {:?} is nested, so a user_id has {rule}", self.name)));
        }
        Ok(())
    }

    /// Reports and statements are for roots alone.
    pub fn is_below_a_root(&self, whose: &Whose) -> bool {
        self.definition.nested && matches!(whose, Whose::User(user) if user.parent().is_some())
    }

    /// `what` is something that only a team's root can have.
    pub fn check_root(&self, user: &UserId, what: &str) -> Result<()> {
        if self.definition.nested && user.parent().is_some() {
            return Err(Error::invalid(format!("only a team's root, such as {:?}, can have {what}", user.root())));
        }
        Ok(())
    }

    pub fn check_grant(&self, user: &UserId) -> Result<()> {
        if self.is_wallet() {
            return self.check_root(user, "a wallet's grants");
        }
        if self.definition.quota.is_none() {
            return Err(Error::invalid("a grant needs a metric with a quota, or a wallet"));
        }
        self.check_user(user)
    }

    pub fn quota(&self) -> &Quota {
        static NONE: LazyLock<Quota> = LazyLock::new(Quota::default);
        self.definition.quota.as_ref().unwrap_or(&NONE)
    }
}

/// Refuses a change to a source. `needed` is what the budget needs of it.
pub fn in_use(source: &Metric, budget: &Metric, needed: &str) -> Error {
    Code::MetricInUse
        .because(format!("the metric {:?} feeds the budget {:?}, which needs {needed}", source.name, budget.name))
}

#[test]
fn a_definition_is_stored_as_it_was_read_and_may_lack_later_fields() {
    let stored = concat!(
        r#"{"description":"Calls","unit":"calls","aggregation":"sum","dimensions":["model"],"unique_by":"","#,
        r#""quota":{"enabled":true,"period":"week","zone":"Europe/Oslo","limits":{"soft":null,"hard":"5"},"tiers":{},"#,
        r#""alert_percents":[80],"rearm_alerts":false,"alert_on_reserve":false,"alert_on_credit_spent":false,"member":null},"#,
        r#""delegates_only":false,"sources":null,"nested":false,"retain_days":null}"#
    );
    let earlier = stored
        .replace(r#","rearm_alerts":false,"alert_on_reserve":false,"alert_on_credit_spent":false,"member":null"#, "")
        .replace(r#","delegates_only":false,"sources":null,"nested":false,"retain_days":null"#, "");
    for text in [stored, &earlier] {
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Definition>(text).unwrap()).unwrap(), stored);
    }
}
