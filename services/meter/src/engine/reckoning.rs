//! Reads what periods come to for some users, as their statements would have it.

use std::collections::{BTreeMap, HashMap, HashSet};

use snug_runtime::Result;
use snug_runtime::sql::Scan;
use snug_runtime::time::Micros;

use super::rating::rate;
use crate::billing::{self, ClosedPeriods, Item, Rated, Reckoning, WalletUse};
use crate::store::payers;
use crate::store::tables::payments;
use crate::store::usage::{Grouping, Question, tallies};
use crate::values::calendar::Window;
use crate::values::metric::Metric;
use crate::values::names::{MetricId, UserId, Whose};
use crate::values::sources::SOURCE;
use crate::values::tally::Tally;

pub struct Reckoner<'a> {
    scan: Scan,
    whose: &'a Whose,
    /// Those that these users have used.
    metrics: Vec<&'a Metric>,
    /// Of all that exist.
    pub names: HashMap<MetricId, &'a str>,
    now: Micros,
}

/// One user's part of one period.
#[derive(Default)]
struct Used<'a> {
    usage: Vec<(&'a Metric, Rated)>,
    wallets: Vec<(&'a Metric, WalletUse)>,
}

impl<'a> Reckoner<'a> {
    pub async fn new(mut scan: Scan, all: &'a [Metric], whose: &'a Whose, now: Micros) -> Result<Self> {
        // Neither holds the other: an id with a slash can be in a page that its root is not in.
        let by_users = payers::metrics_used(&mut scan, whose).await?;
        let by_teams = if all.iter().any(|metric| metric.definition.nested) {
            payers::metrics_used(&mut scan, &whose.with_members(true)).await?
        } else {
            HashSet::new()
        };
        let is_used =
            |metric: &&Metric| if metric.definition.nested { &by_teams } else { &by_users }.contains(&metric.id);
        let metrics = all.iter().filter(is_used).collect();
        Ok(Self {
            scan,
            whose,
            metrics,
            names: all.iter().map(|metric| (metric.id, metric.name.as_str())).collect(),
            now,
        })
    }

    pub async fn items(&mut self, period: Window) -> Result<BTreeMap<String, Vec<Item>>> {
        let used = self.read(self.whose, period).await?;
        Ok(used.into_iter().map(|(user, Used { usage, wallets })| (user, billing::items(usage, &wallets))).collect())
    }

    /// Every period that is closed for each user, as it would come out now.
    pub async fn closed(&mut self, closures: &ClosedPeriods) -> Result<BTreeMap<String, Reckoning>> {
        // A page has no need to read again the period that is being closed for it.
        let first = if let Whose::Users(page) = self.whose { page.start.as_str() } else { "" };
        let reached = || closures.for_all.iter().filter(|closure| closure.has_reached(first));
        let shared = reached().map(|closure| (self.whose.clone(), closure.period));
        let own = closures.own.iter().flat_map(|(user, periods)| periods.iter().map(move |&period| (user, period)));
        let own = own.filter(|(_, period)| reached().all(|closure| closure.period != *period));
        let own = own.map(|(user, period)| (Whose::User(UserId::trusted(user.clone())), period));
        let mut all = BTreeMap::<_, Reckoning>::new();
        for (whose, period) in shared.chain(own).collect::<Vec<_>>() {
            for (user, Used { usage, wallets }) in self.read(&whose, period).await? {
                if !closures.periods_of(&user).any(|closed| closed == period) {
                    continue;
                }
                all.entry(user).or_default().add(period, &billing::items(usage, &wallets));
            }
        }
        Ok(all)
    }

    async fn read(&mut self, whose: &Whose, period: Window) -> Result<BTreeMap<String, Used<'a>>> {
        let range = period.range();
        let mut all = BTreeMap::<_, Used<'a>>::new();
        for &metric in &self.metrics {
            for (user, rated) in rate(&mut self.scan, metric, whose, &range, self.now).await? {
                all.entry(user).or_default().usage.push((metric, rated));
            }
            if metric.is_wallet() && !metric.is_below_a_root(whose) {
                for (user, used) in wallet_use(&mut self.scan, metric, whose, period).await? {
                    all.entry(user).or_default().wallets.push((metric, used));
                }
            }
        }
        Ok(all)
    }
}

async fn wallet_use(
    scan: &mut Scan,
    wallet: &Metric,
    whose: &Whose,
    period: Window,
) -> Result<BTreeMap<String, WalletUse>> {
    let members = whose.with_members(wallet.definition.nested);
    let paid = payments::by_payer(scan, wallet.id, &members, &period.range()).await?;
    let mut all: BTreeMap<_, _> =
        paid.into_iter().map(|(user, paid)| (user, WalletUse { paid, ..WalletUse::default() })).collect();
    let add = |tally: Tally| {
        let source = tally.dimensions.get(SOURCE).unwrap_or_default().to_owned();
        *all.entry(tally.key).or_default().cost_by_source.entry(source).or_default() += tally.units.to_decimal();
        Ok(())
    };
    let question =
        Question { by: Some(Grouping::User), by_dimensions: true, ..Question::of(wallet, whose, period.range()) };
    tallies(scan, question, add).await?;
    Ok(all)
}
