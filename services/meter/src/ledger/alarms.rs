//! Which alarms a window raises.

use snug_api::Result;
use snug_base::time::Micros;

use super::balance::Balance;
use super::rules::Rules;
use super::window_balance::WindowBalance;
use crate::values::alarm::{Breach, Fired, Threshold};
use crate::values::amount::Amount;
use crate::values::names::AccountId;
use crate::values::quota::Quota;

/// An alarm to be raised.
pub struct NewAlarm {
    pub account: AccountId,
    pub breach: Breach,
    /// It is to be listed, but not sent.
    pub quiet: bool,
}

/// The thresholds that warn, and that the window around a time has met.
pub(super) fn warnings(rules: &Rules, balance: &Balance, at: Micros) -> Result<Vec<Breach>> {
    let (quota, window) = (rules.metric.quota(), balance.window(rules, at));
    let watches_credit = quota.alert_on_credit_spent && rules.is_root;
    if rules.soft_limit(window, at).is_none() && quota.alert_percents.is_empty() && !watches_credit {
        return Ok(Vec::new());
    }
    let standing = WindowBalance::all(balance, rules, at)?[0];
    let (limits, used) = (standing.limits(), standing.used.rounded_up());
    let share = |&percent| Some((Threshold::Percent(percent), limits.hard?.percent(percent)));
    let shares = quota.alert_percents.iter().filter_map(share).filter(|&(_, level)| used >= level);
    let soft = limits.soft.filter(|&soft| used > soft).map(|soft| (Threshold::SoftLimit, soft));
    let mut spent = None;
    if watches_credit && !standing.owed.is_zero() {
        // What only holds would leave unpaid does not count.
        let costs = balance.costs(rules, false);
        let in_window = costs.iter().zip(balance.pay(&costs)?.owed).filter(|(cost, _)| cost.window == window);
        let owed = in_window.map(|(_, owed)| owed).sum::<Amount>() + balance.earlier.owed();
        spent = (!owed.is_zero()).then(|| (Threshold::CreditSpent, (standing.used - owed).rounded_down()));
    }
    let met = shares.chain(soft).chain(spent).filter(|_| !used.is_zero());
    Ok(met.map(|(threshold, level)| Breach { threshold, level, used, window }).collect())
}

/// Notes that a threshold has fired, and returns whether that is news.
pub(super) fn fire(quota: &Quota, balance: &mut Balance, Breach { threshold, level, window, .. }: Breach) -> bool {
    let place = balance.fired.iter().position(|(known, _)| *known == window).unwrap_or_else(|| {
        balance.fired.push((window, Fired::new()));
        balance.fired.len() - 1
    });
    let fired = &mut balance.fired[place].1;
    let is_armed = fired.get(&threshold).is_none_or(|&last| quota.rearm_alerts && level > last);
    if is_armed {
        fired.insert(threshold, level);
    }
    is_armed
}
