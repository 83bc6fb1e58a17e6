//! The rules by which each action changes an account.

use snug_proto::meter::ReservationStatus;
use snug_runtime::time::Micros;
use snug_runtime::{Code, Error};

use super::{Account, Action, Alarm, Balance, Commit, Done, Grant, Outcome, Recorded, Reservation, Tracked};
use crate::amount::Amount;
use crate::event::{self, Event};
use crate::metric::Metric;
use crate::window::Window;

const HARD_LIMIT: &str = "hard_limit";

impl Account {
    pub fn apply(&mut self, metric: &Metric, action: &Action, now: Micros) -> Outcome {
        match action {
            Action::Ingest(event) => Ok(self.ingest(metric, event, now)),
            Action::Void { key } => self.void(metric, key),
            Action::Reserve { id, key, units, ttl } => self.reserve(metric, id, key.as_ref(), *units, now..now + ttl),
            Action::Commit(commit) => self.commit(metric, commit, now),
            Action::Expire { id } => {
                self.expire(id, now);
                Ok(Done::Expired)
            }
            Action::Grant { key, units } => Ok(self.grant(key, *units, now)),
            Action::SetTerms(terms) => {
                Ok(Done::TermsSet { before: std::mem::replace(&mut self.standing.edit().terms, terms.clone()) })
            }
        }
    }

    fn ingest(&mut self, metric: &Metric, event: &Event, now: Micros) -> Done {
        if let Some(first) = self.events.get(&event.key) {
            return Done::Duplicate { at: first.at };
        }
        let window = metric.quota().window(event.at, self.standing.anchor());
        let over = self.hard_limit_passed(metric, window, event.units);
        let accepted = over.is_none() || event.allow_overage;
        if accepted {
            if metric.definition.adds_up() {
                let balance = self.balance(window);
                balance.used = balance.used + event.units;
            }
            self.record(metric, event, window, now);
        }
        if let Some(hard) = over {
            self.raise(window, HARD_LIMIT, hard);
        }
        if accepted { Done::Accepted { at: event.at } } else { Done::OverQuota }
    }

    /// Adds an event to usage, once the quota has counted it.
    fn record(&mut self, metric: &Metric, event: &Event, window: Window, now: Micros) {
        let Event { key, at, units, dimensions, .. } = event.clone();
        // The count keeps a batch's events in order, though they share `now`.
        let rank = event::rank(metric.definition.aggregation, units, at, now + self.events.len() as Micros);
        let price = metric.definition.price.clone();
        self.events.insert(key, Tracked::new(Recorded { at, window, units, dimensions, price, rank, voided: false }));

        let quota = metric.quota();
        if !quota.enabled {
            return;
        }
        let (limits, used) = (quota.limits_for(&self.standing), self.balance(window).used);
        for &percent in &quota.alert_percents {
            if let Some(level) =
                limits.hard.map(|hard| hard.percent(percent)).filter(|&level| used >= level && used > Amount::ZERO)
            {
                self.raise(window, &format!("percent_{percent}"), level);
            }
        }
        if let Some(soft) = limits.soft.filter(|&soft| used > soft) {
            self.raise(window, "soft_limit", soft);
        }
    }

    /// The key stays used, so that a late retry cannot bring the event back.
    fn void(&mut self, metric: &Metric, key: &str) -> Outcome {
        let event = self
            .events
            .get_mut(key)
            .ok_or_else(|| Code::NotFound.because(format!("this user has no event {key:?}")))?;
        let (units, window) = (event.units, event.window);
        if !event.voided {
            event.edit().voided = true;
            if metric.definition.adds_up() {
                let balance = self.balance(window);
                balance.used = balance.used - units;
            }
        }
        Ok(Done::Voided { units })
    }

    fn reserve(
        &mut self,
        metric: &Metric,
        id: &str,
        key: Option<&String>,
        units: Amount,
        life: std::ops::Range<Micros>,
    ) -> Outcome {
        if let Some(id) = key.and_then(|key| self.reservation_keys.get(key)).cloned() {
            self.expire(&id, life.start);
            return Ok(Done::Reserved { reservation: self.reservations[&id].clone(), id });
        }
        let window = metric.quota().window(life.start, self.standing.anchor());
        if let Some(hard) = self.hard_limit_passed(metric, window, units) {
            return Err(Code::QuotaExceeded.because(format!("reserving {units} exceeds hard limit {hard}")));
        }
        let balance = self.balance(window);
        balance.reserved = balance.reserved + units;
        let status = ReservationStatus::Reserved;
        let reservation =
            Reservation { key: key.cloned(), window, units, created_at: life.start, expires_at: life.end, status };
        self.reservation_keys.extend(key.map(|key| (key.clone(), id.to_owned())));
        self.reservations.insert(id.to_owned(), Tracked::new(reservation.clone()));
        Ok(Done::Reserved { id: id.to_owned(), reservation })
    }

    fn commit(&mut self, metric: &Metric, commit: &Commit, now: Micros) -> Outcome {
        let Commit { id, units, record, allow_overage } = commit;
        self.expire(id, now);
        let missing = || Code::ReservationNotFound.because(format!("you have no reservation {id:?} for this metric"));
        let Reservation { window, units: reserved, created_at, status, .. } =
            **self.reservations.get(id).ok_or_else(missing)?;
        let refusal = |reason: &str, message| Error { reason: Some(reason.to_owned()), ..Error::invalid(message) };
        let held = match status {
            ReservationStatus::Reserved => reserved,
            ReservationStatus::Expired if *allow_overage => Amount::ZERO,
            ReservationStatus::Expired => return Err(refusal("expired", "reservation expired")),
            _ => return Err(refusal("already_committed", "reservation already committed")),
        };
        let over = self.hard_limit_passed(metric, window, *units - held).filter(|_| *units > held);
        if let Some(hard) = over.filter(|_| !allow_overage) {
            return Err(Code::QuotaExceeded
                .because(format!("committing {units} exceeds hard limit {hard}; the reservation stays open")));
        }

        self.settle(id, ReservationStatus::Committed);
        let balance = self.balance(window);
        (balance.used, balance.reserved) = (balance.used + *units, balance.reserved - held);
        if let Some(dimensions) = record.clone().filter(|_| !self.events.contains_key(id)) {
            let event =
                Event { key: id.clone(), at: created_at, units: *units, dimensions, allow_overage: *allow_overage };
            self.record(metric, &event, window, now);
        }
        if let Some(hard) = over {
            self.raise(window, HARD_LIMIT, hard);
        }
        Ok(Done::Committed { released: (held - *units).max(Amount::ZERO) })
    }

    /// Does nothing unless the reservation is open and overdue, so any number of sweepers may ask.
    fn expire(&mut self, id: &str, now: Micros) {
        let open = self
            .reservations
            .get(id)
            .filter(|held| held.status == ReservationStatus::Reserved && now > held.expires_at);
        if let Some(&Reservation { window, units, .. }) = open.map(|held| &**held) {
            self.settle(id, ReservationStatus::Expired);
            let balance = self.balance(window);
            balance.reserved = balance.reserved - units;
        }
    }

    fn settle(&mut self, id: &str, status: ReservationStatus) {
        if let Some(reservation) = self.reservations.get_mut(id) {
            reservation.edit().status = status;
        }
    }

    fn grant(&mut self, key: &str, units: Amount, now: Micros) -> Done {
        let duplicate = self.grants.contains_key(key);
        if !duplicate {
            self.grants.insert(key.to_owned(), Tracked::new(Grant { units, created_at: now }));
            self.standing.edit().granted = self.standing.granted + units;
        }
        Done::Granted { grant: *self.grants[key], total: self.standing.granted, duplicate }
    }

    /// The hard limit, if `more` units would take the window past it.
    fn hard_limit_passed(&self, metric: &Metric, window: Window, more: Amount) -> Option<Amount> {
        let quota = Some(metric.quota()).filter(|quota| quota.enabled)?;
        let taken = self.balances.get(&window).map_or(Amount::ZERO, |balance| balance.used + balance.reserved);
        quota.limits_for(&self.standing).hard.filter(|&hard| taken + more > hard)
    }

    fn balance(&mut self, window: Window) -> &mut Balance {
        self.balances.entry(window).or_default().edit()
    }

    fn raise(&mut self, window: Window, threshold: &str, level: Amount) {
        if self.balances.get(&window).is_some_and(|balance| balance.alarmed.split(' ').any(|fired| fired == threshold))
        {
            return;
        }
        let balance = self.balance(window);
        balance.alarmed = format!("{} {threshold}", balance.alarmed).trim_start().to_owned();
        let used = balance.used;
        self.alarms.push(Alarm { threshold: threshold.to_owned(), used, level });
    }
}
