//! A subscription as a founder's own jobs would keep it: a step at a time, with a row for every cycle. It shares no code
//! with the meter. Times are Unix seconds.

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use jiff::{Timestamp, ToSpan, tz::TimeZone};

pub type Time = i64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    pub id: &'static str,
    pub fee: u32,
    /// Its fee and its credit are for each seat, and that credit rolls over once.
    pub by_seat: bool,
    pub months: i32,
    pub credit: u32,
    /// A wallet pays it, and tokens then cost 0.8.
    pub minimum: u32,
    pub waives: bool,
    pub is_trial: bool,
}

const NOTHING: Terms =
    Terms { id: "", fee: 0, by_seat: false, months: 1, credit: 0, minimum: 0, waives: false, is_trial: false };
pub const TRIAL_DAYS: i64 = 14;
/// A trial leads to the first.
pub const PACKAGES: [Terms; 7] = [
    Terms { id: "pro", fee: 20, credit: 20, ..NOTHING },
    Terms { id: "max", fee: 50, credit: 60, ..NOTHING },
    Terms { id: "team", fee: 30, by_seat: true, credit: 20, ..NOTHING },
    Terms { id: "yearly", fee: 216, months: 12, credit: 20, ..NOTHING },
    Terms { id: "enterprise", minimum: 100, ..NOTHING },
    Terms { id: "free", credit: 2, waives: true, ..NOTHING },
    Terms { id: "trial", credit: 5, waives: true, is_trial: true, ..NOTHING },
];
/// Of every package that does not waive.
const HARD_LIMIT: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Held {
    pub terms: Terms,
    pub seats: u32,
}

/// Time on one package within one cycle.
struct Stay {
    from: Time,
    held: Option<Held>,
    keeps_credit: bool,
}

pub struct Cycle {
    pub start: Time,
    pub end: Time,
    whole: (Time, Time),
    stays: Vec<Stay>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fee {
    pub from: Time,
    pub to: Time,
    pub package: String,
    pub amount: BigDecimal,
}

#[derive(Debug, Default, PartialEq)]
pub struct Bill {
    pub usage: BigDecimal,
    pub minimum: BigDecimal,
    pub credit: BigDecimal,
    pub waiver: BigDecimal,
}

pub struct Model {
    pub now: Time,
    pub latest: [Terms; 7],
    pub cycles: Vec<Cycle>,
    pub fees: Vec<Fee>,
    /// What was paid for, and left without a refund.
    pub forfeited: Vec<Fee>,
    /// Each is a time and its tokens.
    pub events: Vec<(Time, u32)>,
    pub prepaid: u32,
    /// Cycles turn on the anchor, and the current one starts that many months after it.
    anchor: (Time, i32),
    term: (Time, Time),
    pending: Option<Option<Held>>,
    migration: Option<Terms>,
    had_trial: bool,
}

/// What grants pay, cycle by cycle.
struct Paid {
    cost: Vec<BigDecimal>,
    credit: Vec<BigDecimal>,
    for_minimum: Vec<BigDecimal>,
    free_now: BigDecimal,
}

fn months_after(anchor: Time, months: i32) -> Time {
    let anchor = Timestamp::from_second(anchor).unwrap().to_zoned_datetime(TimeZone::UTC);
    anchor.checked_add(months.months()).unwrap().timestamp().as_second()
}

fn share(amount: u32, seconds: Time, whole: (Time, Time)) -> BigDecimal {
    BigDecimal::from(i64::from(amount) * seconds) / BigDecimal::from(whole.1 - whole.0)
}

fn cents(amount: &BigDecimal) -> BigDecimal {
    amount.with_scale_round(30, RoundingMode::HalfUp).with_scale_round(2, RoundingMode::HalfUp)
}

impl Held {
    fn count(self) -> u32 {
        if self.terms.by_seat { self.seats } else { 1 }
    }

    pub fn fee(self) -> u32 {
        self.terms.fee * self.count()
    }

    fn worth(self) -> u32 {
        self.fee() + self.terms.minimum
    }
}

impl Cycle {
    fn stays(&self) -> impl Iterator<Item = (&Stay, Time)> {
        self.stays.iter().zip(self.stays.iter().skip(1).map(|next| next.from).chain([self.end]))
    }

    pub fn has_had_worth(&self) -> bool {
        self.stays.iter().any(|stay| stay.held.is_some_and(|held| held.worth() > 0))
    }

    pub fn has_had_package(&self) -> bool {
        self.stays.iter().any(|stay| stay.held.is_some())
    }

    fn minimum(&self) -> BigDecimal {
        cents(
            &self
                .stays()
                .filter_map(|(stay, end)| Some(share(stay.held?.terms.minimum, end - stay.from, self.whole)))
                .sum(),
        )
    }

    pub fn credit(&self, rolls_over: bool) -> BigDecimal {
        let part = |(stay, end): (&Stay, Time)| {
            let held = stay.held.filter(|held| held.terms.by_seat == rolls_over)?;
            let end = if stay.keeps_credit || (held.terms.is_trial && end == self.end) { self.whole.1 } else { end };
            Some(share(held.terms.credit * held.count(), end - stay.from, self.whole))
        };
        let sum: BigDecimal = self.stays().filter_map(part).sum();
        sum.with_scale_round(30, RoundingMode::HalfUp).with_scale_round(9, RoundingMode::Down)
    }
}

impl Model {
    pub fn new(now: Time, prepaid: u32) -> Self {
        let (cycles, fees, forfeited, events) = Default::default();
        let (anchor, term) = ((now, 0), (now, now));
        let (latest, pending, migration) = (PACKAGES, None, None);
        Self {
            now,
            latest,
            cycles,
            fees,
            forfeited,
            events,
            prepaid,
            anchor,
            term,
            pending,
            migration,
            had_trial: false,
        }
    }

    pub fn held(&self, at: Time) -> Option<Held> {
        self.cycles.iter().flat_map(|cycle| &cycle.stays).rfind(|stay| stay.from <= at)?.held
    }

    /// Runs each renewal on the way.
    pub fn wait_until(&mut self, until: Time) {
        while let Some(end) = self.cycles.last().map(|cycle| cycle.end).filter(|&end| end <= until) {
            self.now = end;
            let old = self.held(end);
            if end < self.term.1 {
                self.next_cycle(old);
                continue;
            }
            let was_trial = old.is_some_and(|old| old.terms.is_trial);
            let usual = if was_trial { old.map(|old| Held { terms: self.latest[0], ..old }) } else { old };
            let mut new = self.pending.take().unwrap_or(usual);
            if let Some((new, terms)) =
                new.as_mut().zip(self.migration.take()).filter(|(new, to)| new.terms.id == to.id)
            {
                new.terms = terms;
            }
            if was_trial || new.is_some_and(|new| new.terms.is_trial) {
                self.restart(new)
            } else {
                self.next_cycle(new)
            }
            self.begin_term(new);
        }
        self.now = until;
    }

    /// Returns whether it is allowed.
    pub fn change(&mut self, wanted: Option<(usize, u32)>, now: Option<bool>, prorates: bool) -> bool {
        let old = self.held(self.now);
        let kept = |id| old.map(|old| old.terms).filter(|terms| terms.id == id);
        let new =
            wanted.map(|(place, seats)| Held { terms: kept(PACKAGES[place].id).unwrap_or(self.latest[place]), seats });
        if new == old {
            self.pending = None;
            return true;
        }
        let [from_trial, to_trial] = [old, new].map(|held| held.is_some_and(|held| held.terms.is_trial));
        let [old_worth, new_worth] = [old, new].map(|held| held.map_or(0, Held::worth));
        let is_fresh = old.is_none() || (old_worth == 0 && new_worth > 0) || from_trial || to_trial;
        let is_rise =
            old.zip(new).is_some_and(|(old, new)| new_worth >= old_worth && new.terms.months >= old.terms.months);
        let usual = !(old_worth > 0 && to_trial) && (is_fresh || is_rise);
        let is_now = self.cycles.is_empty() || now.unwrap_or(usual);
        if to_trial && self.had_trial && !(from_trial && is_now) {
            return false;
        }
        self.pending = (!is_now).then_some(new);
        if !is_now {
            return true;
        }
        if let Some(rest) = self.rest_of_term(old) {
            if prorates { self.fees.push(Fee { amount: -rest.amount, ..rest }) } else { self.forfeited.push(rest) }
        }
        self.migration = self.migration.filter(|to| new.is_some_and(|new| new.terms.id == to.id));
        let mut is_kept = false;
        if let Some(cycle) = self.cycles.last_mut() {
            cycle.stays.last_mut().unwrap().keeps_credit = !prorates && !from_trial;
            is_kept = cycle.has_had_worth() || (new_worth == 0 && cycle.has_had_package());
        }
        if from_trial != to_trial || (is_fresh && !from_trial && !is_kept) {
            self.restart(new);
        } else {
            self.cycles.last_mut().unwrap().stays.push(Stay { from: self.now, held: new, keeps_credit: false });
        }
        if [old, new].iter().all(|held| held.is_some_and(|held| held.terms.months == 12)) {
            self.fees.extend(self.rest_of_term(new));
        } else {
            self.begin_term(new);
        }
        true
    }

    pub fn migrate(&mut self, place: usize) {
        if self.held(self.now).is_some_and(|held| held.terms.id == PACKAGES[place].id) {
            self.migration = Some(self.latest[place]);
        }
        if let Some(Some(due)) =
            self.pending.as_mut().filter(|it| it.is_some_and(|it| it.terms.id == PACKAGES[place].id))
        {
            due.terms = self.latest[place];
        }
    }

    fn next_cycle(&mut self, held: Option<Held>) {
        self.anchor.1 += 1;
        let end = months_after(self.anchor.0, self.anchor.1 + 1);
        let stays = vec![Stay { from: self.now, held, keeps_credit: false }];
        self.cycles.push(Cycle { start: self.now, end, whole: (self.now, end), stays });
    }

    fn restart(&mut self, held: Option<Held>) {
        self.cycles.last_mut().into_iter().for_each(|cycle| cycle.end = self.now);
        self.anchor = (self.now, -1);
        self.next_cycle(held);
        if let Some(cycle) = self.cycles.last_mut().filter(|_| held.is_some_and(|held| held.terms.is_trial)) {
            cycle.end = self.now + TRIAL_DAYS * 86_400;
            (cycle.whole.1, self.had_trial) = (cycle.end, true);
        }
    }

    fn begin_term(&mut self, held: Option<Held>) {
        self.term = self.cycles.last().unwrap().whole;
        if held.is_some_and(|held| held.terms.months == 12) {
            self.term.1 = months_after(self.anchor.0, self.anchor.1 + 12);
        }
        self.fees.extend(self.rest_of_term(held));
    }

    fn rest_of_term(&self, held: Option<Held>) -> Option<Fee> {
        let amount = cents(&share(held?.fee(), self.term.1 - self.now, self.term));
        (!amount.is_zero()).then_some(Fee { from: self.now, to: self.term.1, package: held?.terms.id.into(), amount })
    }

    /// Records it unless a limit refuses, and returns whether it did.
    pub fn use_tokens(&mut self, at: Time, tokens: u32, allows_overage: bool) -> bool {
        let before = self.owed();
        self.events.push((at, tokens));
        let refuses = |(cycle, (before, after)): (&Cycle, (BigDecimal, BigDecimal))| {
            let is_own = (cycle.start..cycle.end).contains(&at);
            after > self.hard_limit(if is_own { at } else { self.now.min(cycle.end - 1) }) && (is_own || after > before)
        };
        let fits = allows_overage || !self.cycles.iter().zip(before.into_iter().zip(self.owed())).any(refuses);
        self.events.truncate(self.events.len() - usize::from(!fits));
        fits
    }

    pub fn room(&self) -> BigDecimal {
        let room = self.hard_limit(self.now) - self.owed().pop().unwrap();
        if room < BigDecimal::zero() { BigDecimal::zero() } else { room + self.pay().free_now }
    }

    /// For each cycle.
    pub fn bills(&self) -> Vec<Bill> {
        let Paid { cost, credit, for_minimum, .. } = self.pay();
        let bill = |(place, cycle): (usize, &Cycle)| {
            let (usage, credit) = (cost[place].clone(), -cents(&(&credit[place] + &for_minimum[place])));
            let waives = cycle.stays.iter().all(|stay| stay.held.is_some_and(|held| held.terms.waives));
            let waiver = if waives { -(&usage + &credit) } else { BigDecimal::zero() };
            Bill { minimum: (cycle.minimum() - &usage).max(BigDecimal::zero()), usage, credit, waiver }
        };
        self.cycles.iter().enumerate().map(bill).collect()
    }

    fn hard_limit(&self, at: Time) -> BigDecimal {
        self.held(at).filter(|held| !held.terms.waives).map_or(0, |_| HARD_LIMIT).into()
    }

    fn owed(&self) -> Vec<BigDecimal> {
        let Paid { cost, credit, .. } = self.pay();
        cost.iter().zip(credit).map(|(cost, credit)| cost - credit).collect()
    }

    fn pay(&self) -> Paid {
        let mut events = self.events.clone();
        events.sort_unstable();
        let zero = BigDecimal::zero;
        let mut paid = Paid { cost: Vec::new(), credit: Vec::new(), for_minimum: Vec::new(), free_now: zero() };
        let (mut rolled, mut prepaid) = (zero(), BigDecimal::from(self.prepaid));
        for cycle in &self.cycles {
            let lapses_at = cycle.stays.iter().find(|stay| stay.held.is_none()).map_or(cycle.end, |stay| stay.from);
            let mut grants = [rolled, cycle.credit(false), cycle.credit(true), prepaid];
            let mut draw = |at: Time, amount: &BigDecimal| {
                let mut rest = amount.clone();
                for left in &mut grants[usize::from(at >= lapses_at)..] {
                    let taken = rest.clone().min(left.clone());
                    (*left, rest) = (&*left - &taken, rest - taken);
                }
                amount - rest
            };
            let (mut cost, mut credit) = (zero(), zero());
            for &(at, tokens) in events.iter().filter(|(at, _)| (cycle.start..cycle.end).contains(at)) {
                let tenths = if self.held(at).is_some_and(|held| held.terms.minimum > 0) { 8 } else { 10 };
                let amount = BigDecimal::new((tokens * tenths).into(), 1);
                credit += draw(at, &amount);
                cost += amount;
            }
            let shortfall = if cycle.end <= self.now { (cycle.minimum() - &cost).max(zero()) } else { zero() };
            paid.for_minimum.push(draw(cycle.end - 1, &shortfall));
            paid.free_now = grants[usize::from(self.now >= lapses_at)..].iter().sum();
            paid.cost.push(cost);
            paid.credit.push(credit);
            [_, _, rolled, prepaid] = grants;
        }
        paid
    }
}
