//! Which alarms a window raises.

use super::balance::Balance;
use super::window_balance::WindowBalance;
use crate::values::alarm::{Breach, Fired, Threshold};
use crate::values::names::AccountId;
use crate::values::quota::Quota;
use crate::values::units::Units;

/// An alarm to be raised.
pub struct NewAlarm {
    pub account: AccountId,
    pub breach: Breach,
    /// It is to be listed, but not sent.
    pub quiet: bool,
}

pub(super) fn can_warn(quota: &Quota, soft: Option<Units>) -> bool {
    quota.enabled && (soft.is_some() || !quota.alert_percents.is_empty())
}

/// The thresholds that warn and that a window has met.
pub(super) fn warnings(quota: &Quota, window: &WindowBalance) -> Vec<Breach> {
    let (limits, used) = (window.limits(), window.used.rounded_up());
    let share = |&percent| Some((Threshold::Percent(percent), limits.hard?.percent(percent)));
    let shares = quota.alert_percents.iter().filter_map(share).filter(|&(_, level)| used >= level);
    let soft = limits.soft.filter(|&soft| used > soft).map(|soft| (Threshold::SoftLimit, soft));
    let met = shares.chain(soft).filter(|_| !used.is_zero());
    met.map(|(threshold, level)| Breach { threshold, level, used, window: window.window }).collect()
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
