//! A wallet's part in a close: what it has before, and what is saved of it after.

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Transaction;

use super::tables::keys::AccountSince;
use super::tables::{accounts, grants, settlements};
use crate::billing::{Paid, Settlement, Timeline, Wallet};
use crate::ledger::GrantTotals;
use crate::values::calendar::Window;
use crate::values::grant::Grant;
use crate::values::invariant::assert;
use crate::values::metric::Metric;
use crate::values::names::{AccountId, UserId};

pub struct WalletAccount<'a> {
    pub id: AccountId,
    pub metric: &'a Metric,
    /// Whether it has ever had any, those of cycles included.
    pub has_grants: bool,
    pub settlements: Vec<Settlement>,
    totals: GrantTotals,
    grants: Vec<Grant>,
}

/// A wallet, and the time in which its grants can matter.
pub struct GrantsWanted<'a, 'b> {
    pub wallet: &'b mut WalletAccount<'a>,
    pub timeline: Option<&'b Timeline>,
    pub range: Window,
}

impl<'a> WalletAccount<'a> {
    pub fn new(metric: &'a Metric, user: &UserId, totals: GrantTotals, timeline: Option<&Timeline>) -> Self {
        let has_grants = totals.count > 0 || timeline.is_some_and(|timeline| timeline.has_credit(metric.id));
        Self {
            id: AccountId::new(metric.id, user),
            metric,
            has_grants,
            settlements: Vec::new(),
            totals,
            grants: Vec::new(),
        }
    }

    pub fn wallet(&self) -> Wallet<'a> {
        Wallet::new(self.metric, &self.grants, self.settlements.clone())
    }
}

pub async fn load_grants(on: &Transaction, mut all: Vec<GrantsWanted<'_, '_>>) -> Result<()> {
    for GrantsWanted { wallet, range, .. } in &mut all {
        range.start = wallet.settlements.iter().map(|it| it.span.start).fold(range.start, Micros::min);
    }
    let of_cycles = all.iter().map(|GrantsWanted { wallet, timeline, range }| {
        (&wallet.id, timeline.map(|timeline| timeline.grants(wallet.id.metric, *range)).unwrap_or_default())
    });
    let of_cycles = grants::add_use(on, of_cycles.collect()).await?;
    all.iter_mut().zip(of_cycles).for_each(|(wanted, grants)| wanted.wallet.grants = grants);
    all.retain(|wanted| wanted.wallet.totals.count > 0);
    let given =
        grants::open(on, all.iter().map(|it| AccountSince::new(&it.wallet.id, it.range.start)).collect()).await?;
    all.into_iter().zip(given).for_each(|(wanted, grants)| wanted.wallet.grants.extend(grants));
    Ok(())
}

/// Each wallet comes with the settlements that replace those that it had.
pub async fn save(on: &Transaction, mut wallets: Vec<(WalletAccount<'_>, Vec<Settlement>)>) -> Result<()> {
    wallets.retain(|(wallet, new)| !wallet.settlements.is_empty() || new.iter().any(|it| !it.rises.is_empty()));
    for (WalletAccount { totals, grants, settlements: old, .. }, new) in &mut wallets {
        let billed = |all: &[Settlement]| {
            all.iter().filter(|it| it.open_to.is_none()).fold(Paid::default(), |sum, it| sum + it.total())
        };
        totals.settled = totals.settled + billed(new) - billed(old);
        grants.retain(|grant| old.iter().chain(&*new).any(|it| it.draws().any(|draw| draw.grant == grant.number)));
        for grant in grants {
            let drawn = |all: &[Settlement]| {
                all.iter().flat_map(Settlement::draws).filter(|it| it.grant == grant.number).map(|it| it.amount).sum()
            };
            grant.settled = grant.settled + drawn(new) - drawn(old);
            grant.settled_until =
                new.iter().map(|settlement| settlement.span.end).fold(grant.settled_until, Micros::max);
            assert(grant.settled <= grant.capacity(), "no grant is overdrawn")?;
        }
    }
    settlements::delete(
        on,
        wallets.iter().flat_map(|(it, _)| it.settlements.iter().map(|old| (&it.id, old))).collect(),
    )
    .await?;
    settlements::add(on, wallets.iter().flat_map(|(it, new)| new.iter().map(|new| (&it.id, new))).collect()).await?;
    grants::save(on, wallets.iter().flat_map(|(it, _)| it.grants.iter().map(|grant| (&it.id, grant))).collect())
        .await?;
    accounts::save_totals(on, wallets.into_iter().map(|(wallet, _)| (wallet.id, wallet.totals)).collect()).await
}
