//! Which alarms a counter raises.

use super::records::Counter;
use crate::values::alarm::{Breach, Threshold};
use crate::values::calendar::Window;
use crate::values::quota::{Limits, Quota};
use crate::values::units::Units;

/// An alarm to be raised.
pub struct Tripped {
    pub breach: Breach,
    /// It is to be listed, but not sent.
    pub quiet: bool,
}

/// The thresholds that warn and that `used` has met, each with its level.
pub(super) fn warnings(quota: &Quota, limits: Limits, used: Units) -> impl Iterator<Item = (Threshold, Units)> {
    let share = move |&percent| Some((Threshold::Percent(percent), limits.hard?.percent(percent)));
    let shares = quota.alert_percents.iter().filter_map(share).filter(move |&(_, level)| used >= level);
    let soft = limits.soft.filter(|&soft| used > soft).map(|soft| (Threshold::SoftLimit, soft));
    shares.chain(soft).filter(move |_| quota.enabled && used > Units::ZERO)
}

/// `None` if it has fired already.
pub(super) fn raise(
    quota: &Quota,
    counter: &mut Counter,
    window: Window,
    (threshold, level): (Threshold, Units),
) -> Option<Tripped> {
    let armed = counter.fired.get(&threshold).is_none_or(|&last| quota.rearm_alerts && level > last);
    armed.then(|| {
        counter.fired.insert(threshold, level);
        Tripped { breach: Breach { threshold, level, used: counter.used, window }, quiet: false }
    })
}
