//! Giving credit, once for each key; reading what has become of it; and taking back what is left.

use std::collections::BTreeSet;

use snug_api::{Error, Result};
use snug_base::time::Micros;

use crate::billing::Allocation;
use crate::ledger::account::{OpenAccount, Reading};
use crate::ledger::action::Action;
use crate::ledger::balance::Balance;
use crate::ledger::draft::Draft;
use crate::ledger::working_set::{NewBound, WorkingSet};
use crate::values::amount::Amount;
use crate::values::grant::{CycleGrant, Grant, GrantNumber, GrantOptions, GrantState, Voided};
use crate::values::names::{AccountId, AccountKey, Customer};
use crate::values::units::Units;

const MAX_RECENT_GRANTS: usize = 1000;

pub struct AddGrant {
    pub key: AccountKey,
    pub units: Units,
    pub options: GrantOptions,
}

pub struct Granted {
    pub grant: Grant,
    /// All of the account's grants together.
    pub total: Units,
    pub duplicate: bool,
}

impl Action for AddGrant {
    type Outcome = Granted;
    const CHANGES_RULES: bool = true;

    fn customer(&self) -> Customer {
        self.key.account.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        set.want_account(&self.key.account, Reading { is_read: true, ..Reading::at(set.now) });
        let missing = self.bounds().filter(|bound| set.refused_bounds.want(bound.clone()).is_none()).count();
        set.grants.want(self.key.clone()).and((missing == 0).then_some(()))
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Granted> {
        let (set, id) = (draft.set, &self.key.account);
        let (metric, now) = (set.metric(id.metric)?, set.now);
        let open = set.account(id)?;
        if CycleGrant::is_key(&self.key.key) {
            return Err(Error::invalid("an idempotency_key that starts with snug:cycle: is for a package's credit"));
        }
        if let Some(first) = set.grants.get(&self.key)? {
            return Ok(Granted { grant: first.clone(), total: open.account.grants.units, duplicate: true });
        }
        metric.check_grant(&id.user)?;
        let GrantOptions { effective_at, expires_at, .. } = self.options;
        if expires_at.is_some_and(|end| end <= effective_at.unwrap_or(now)) {
            return Err(Error::invalid("expires_at must be after effective_at, which is now by default"));
        }
        for bound in self.bounds() {
            set.refused_bounds.get(&bound)?.cloned().map_or(Ok(()), Err)?;
        }
        let since = now - set.max_event_age;
        if expires_at.is_none_or(|end| end > since) && Payments::of(open)?.recent(since) >= MAX_RECENT_GRANTS {
            return Err(Error::invalid(format!(
                "an account holds at most {MAX_RECENT_GRANTS} grants that have paid, or could pay, for usage of the last \
                 METER_MAX_EVENT_AGE_DAYS"
            )));
        }
        let account = draft.account(id)?;
        let grant = Grant {
            key: self.key.key.clone(),
            number: GrantNumber(account.grants.count.into()),
            units: self.units,
            created_at: now,
            options: self.options.clone(),
            covers_from: effective_at.unwrap_or(open.rules.window(now).start),
            voided: None,
            settled: Amount::ZERO,
            settled_until: 0,
            usual_expiry: None,
            withdrawn: Amount::ZERO,
        };
        account.grants.count += 1;
        account.grants.units = account.grants.units.plus(self.units)?;
        account.grants.eras = open.rules.eras_for_grants().to_vec();
        account.balance = None;
        let total = account.grants.units;
        draft.changes.grant = Some((self.key.clone(), grant.clone()));
        Ok(Granted { grant, total, duplicate: false })
    }
}

impl AddGrant {
    fn bounds(&self) -> impl Iterator<Item = NewBound> {
        let times = self.options.effective_at.into_iter().chain(self.options.expires_at);
        times.map(|at| NewBound { account: self.key.account.clone(), at })
    }
}

pub struct VoidGrant(pub AccountKey);

impl Action for VoidGrant {
    /// What it took back. `None` if there is no such grant.
    type Outcome = Option<Units>;
    const CHANGES_RULES: bool = true;

    fn customer(&self) -> Customer {
        self.0.account.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        want_itemised(set, &self.0.account);
        set.grants.want(self.0.clone()).map(drop)
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Option<Units>> {
        draft.set.metric(self.0.account.metric)?;
        let Some(grant) = draft.set.grants.get(&self.0)? else { return Ok(None) };
        if grant.voided.is_some() {
            return Ok(Some(Units::ZERO));
        }
        let now = draft.set.now;
        let payments = Payments::of(draft.set.account(&self.0.account)?)?;
        let [used, held] = [&payments.used, &payments.with_holds];
        let keeps = |allocation| payments.spent(grant, allocation) - payments.early(grant, allocation);
        let kept = keeps(used).max(keeps(held));
        // What has lapsed was not there to take back.
        let had = if now < grant.covers().end { grant.capacity() } else { payments.spent(grant, used).max(kept) };
        let grant = Grant { voided: Some(Voided { at: now, kept }), ..grant.clone() };
        draft.account(&self.0.account)?.balance = None;
        draft.changes.grant = Some((self.0.clone(), grant));
        Ok(Some((had - kept).rounded_down()))
    }
}

/// Says what has become of some of an account's grants.
pub struct ReadGrants {
    pub account: AccountId,
    pub keys: Vec<AccountKey>,
}

impl Action for ReadGrants {
    type Outcome = Vec<GrantState>;

    fn customer(&self) -> Customer {
        self.account.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        want_itemised(set, &self.account);
        let loaded = self.keys.iter().filter(|&key| set.grants.want(key.clone()).is_some()).count();
        (loaded == self.keys.len()).then_some(())
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Vec<GrantState>> {
        draft.set.metric(self.account.metric)?;
        let payments = Payments::of(draft.set.account(&self.account)?)?;
        let state = |grant: &Grant| {
            let spent = payments.spent(grant, &payments.used);
            let reserved = payments.spent(grant, &payments.with_holds).saturating_sub(spent);
            GrantState { grant: grant.clone(), spent, reserved }
        };
        self.keys.iter().filter_map(|key| draft.set.grants.get(key).map(|found| found.map(state)).transpose()).collect()
    }
}

fn want_itemised(set: &mut WorkingSet, account: &AccountId) {
    set.want_account(account, Reading::NONE);
    let reading = Reading { is_read: true, is_itemised: true, ..Reading::at(set.now) };
    set.readings.entry(account.clone()).and_modify(|known| *known = known.and(reading));
}

/// What an account's grants pay.
struct Payments<'a> {
    balance: &'a Balance,
    used: Allocation,
    with_holds: Allocation,
}

impl<'a> Payments<'a> {
    fn of(OpenAccount { account, rules, .. }: &'a OpenAccount) -> Result<Self> {
        let balance = account.balance.as_ref().ok_or_else(|| Error::internal("a balance was not counted"))?;
        Ok(Self { balance, used: balance.allocate(rules, false)?, with_holds: balance.allocate(rules, true)? })
    }

    fn place(&self, grant: &Grant) -> Option<usize> {
        self.balance.credit.grants.iter().position(|known| known.number == grant.number)
    }

    /// A grant that the balance lacks has paid for settlements alone.
    fn spent(&self, grant: &Grant, allocation: &Allocation) -> Amount {
        self.place(grant).map_or(grant.settled, |place| grant.capacity() - allocation.left[place])
    }

    /// What it pays for the time before it was made, and is on no statement.
    fn early(&self, grant: &Grant, allocation: &Allocation) -> Amount {
        let place = self.place(grant);
        let open = allocation.payments.iter().filter(|payment| Some(payment.grant) == place && payment.rise.is_none());
        open.filter(|it| self.balance.range(it.cost).start < grant.effective_at()).map(|it| it.amount).sum()
    }

    /// How many grants have paid, or could pay, for usage since a time.
    fn recent(&self, since: Micros) -> usize {
        let Allocation { payments, left, .. } = &self.with_holds;
        let paying = payments.iter().filter(|it| self.balance.range(it.cost).end > since).map(|it| it.grant);
        let grants = self.balance.credit.grants.iter().enumerate();
        let open = grants.filter(|&(place, grant)| grant.covers.end > since && !left[place].is_zero());
        BTreeSet::from_iter(paying.chain(open.map(|(place, _)| place))).len()
    }
}
