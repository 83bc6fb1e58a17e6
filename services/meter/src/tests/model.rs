//! The meter as its manual describes it. It has no sums, slices or caches: each figure is worked out from single events.
//!
//! It does not say what credit pays once a closed period has changed. The audits hold that to invariants instead.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use snug_base::time::Micros;

use super::history::{LIMITED, Metric, Rate, Usage, User};
use super::{DAY, HOUR, MINUTE};

/// It has no summer time.
pub const ZONE: (&str, Micros) = ("Asia/Kathmandu", 5 * HOUR + 45 * MINUTE);
pub const ROOT_LIMIT: i64 = 40;
pub const MEMBER_LIMIT: i64 = 30;
pub const SOFT_LIMIT: i64 = 20;
pub const ALERT_PERCENT: i64 = 80;

/// From its start until its end.
pub type Span = (Micros, Micros);
pub const ENDLESS: Span = (0, Micros::MAX);

#[derive(Clone, Default)]
pub struct Model {
    pub now: Micros,
    pub windows: BTreeMap<Metric, &'static str>,
    /// The budgets that tokens feed, and from when each also counts those that arrived before.
    pub links: BTreeMap<Metric, Micros>,
    pub entries: Vec<Entry>,
    pub grants: Vec<Grant>,
    pub prices: Vec<Price>,
    /// With when each was set.
    pub limits: Vec<(Metric, User, Micros, i64)>,
    pub anchors: BTreeMap<(Metric, User), Micros>,
    pub closed: Vec<(User, Span)>,
    /// No event is taken or voided before then.
    pub sealed: BTreeMap<Metric, Micros>,
    /// The roots that have had a closed period change.
    pub revised: BTreeSet<User>,
    /// Of images: the user, the window's start and the threshold.
    pub alarms: BTreeSet<(User, Micros, String)>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub usage: Usage,
    pub kind: Kind,
    /// Empty once its member is erased.
    pub key: String,
    pub at: Micros,
    pub feeds: Vec<Metric>,
    /// No delegate recorded it.
    pub by_user: bool,
    /// What credit paid of it, once it is on a statement.
    pub frozen: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Event,
    Voided,
    PlainCommit,
    Hold { on: Metric, until: Micros },
    Released,
}

#[derive(Clone)]
pub struct Grant {
    pub metric: Metric,
    pub user: User,
    pub key: String,
    pub units: i64,
    pub made_at: Micros,
    pub effective_at: Micros,
    pub covers: Span,
    /// Priority and expiry.
    pub rank: (u8, Micros),
    pub on_statements: i64,
    pub is_voided: bool,
}

#[derive(Clone)]
pub struct Price {
    pub metric: Metric,
    pub root: Option<User>,
    pub from: Micros,
    pub rate: Rate,
    pub large: Option<Rate>,
}

#[derive(Clone, Copy, Default)]
pub struct WindowSums {
    pub cost: i64,
    pub owed: i64,
}

#[derive(Default)]
pub struct Account {
    pub windows: BTreeMap<Span, WindowSums>,
    /// Beyond what is on statements: the entry, the grant and the amount.
    pub payments: Vec<(usize, usize, i64)>,
}

pub fn root(user: User) -> User {
    user.split('/').next().unwrap()
}

pub fn is_within(user: User, team: User) -> bool {
    user.strip_prefix(team).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn holds((start, end): Span, at: Micros) -> bool {
    start <= at && at < end
}

impl Account {
    pub fn window(&self, window: Span) -> WindowSums {
        self.windows.get(&window).copied().unwrap_or_default()
    }

    pub fn paid_by(&self, grant: usize) -> i64 {
        self.payments.iter().filter(|payment| payment.1 == grant).map(|payment| payment.2).sum()
    }
}

impl Model {
    pub fn entry(&self, usage: Usage, kind: Kind, key: String, at: Micros) -> Entry {
        let feeds = match usage.metric {
            Metric::Tokens => self.links.keys().copied().collect(),
            Metric::Images => vec![Metric::Wallet],
            Metric::Calls => vec![Metric::Cost],
            Metric::Wallet | Metric::Cost => Vec::new(),
        };
        Entry { usage, kind, key, at, feeds, by_user: false, frozen: None }
    }

    pub fn is_held(&self, entry: &Entry) -> bool {
        matches!(entry.kind, Kind::Hold { until, .. } if self.now <= until)
    }

    pub fn is_closed(&self, user: User, at: Micros) -> bool {
        self.closed.iter().any(|&(payer, period)| payer == root(user) && holds(period, at))
    }

    /// Notes that an entry has come, gone or changed its price.
    pub fn touch(&mut self, place: usize) {
        let Entry { usage, at, feeds, .. } = &self.entries[place];
        if feeds.contains(&Metric::Wallet) && self.is_closed(usage.user, *at) {
            self.revised.insert(root(usage.user));
        }
    }

    pub fn knows_credit(&self, metric: Metric, user: User) -> bool {
        let is_late = |it: &Entry| root(it.usage.user) == user && self.is_held(it) && self.is_closed(user, it.at);
        metric != Metric::Wallet || !(self.revised.contains(user) || self.entries.iter().any(is_late))
    }

    pub fn window(&self, metric: Metric, user: User, at: Micros) -> Span {
        let local = |at| Offset::UTC.to_datetime(Timestamp::from_microsecond(at + ZONE.1).unwrap());
        let every = |length, shift: Micros| {
            let start = at - (at + ZONE.1 + shift) % length;
            (start, start + length)
        };
        let first = match (self.windows[&metric], self.anchors.get(&(metric, root(user)))) {
            ("prepaid", _) => return ENDLESS,
            ("day", _) => return every(DAY, 0),
            // 1970 began on a Thursday.
            ("week", _) => return every(7 * DAY, 3 * DAY),
            ("billing_cycle", Some(&anchor)) => local(anchor),
            _ => local(at).date().first_of_month().into(),
        };
        let start = |months: i32| Offset::UTC.to_timestamp(first + months.months()).unwrap().as_microsecond() - ZONE.1;
        let months = i32::from(local(at).year() - first.year()) * 12 + i32::from(local(at).month() - first.month());
        if start(months) <= at { (start(months), start(months + 1)) } else { (start(months - 1), start(months)) }
    }

    /// Where grants pay after the allowance, a window that has ended keeps the limit that it had.
    pub fn limit(&self, metric: Metric, user: User, window: Span) -> i64 {
        let first_grant = self.grants_of(metric, user).next().filter(|_| metric != Metric::Wallet);
        let as_of = first_grant.map_or(Micros::MAX, |(_, grant)| grant.made_at.max(window.1 - 1));
        let own = self.limits.iter().rfind(|it| (it.0, it.1) == (metric, user) && it.2 <= as_of);
        own.map_or(if root(user) == user { ROOT_LIMIT } else { MEMBER_LIMIT }, |own| own.3)
    }

    pub fn grants_of(&self, metric: Metric, user: User) -> impl Iterator<Item = (usize, &Grant)> {
        self.grants.iter().enumerate().filter(move |(_, grant)| (grant.metric, grant.user) == (metric, user))
    }

    /// And whether the rule for `large` gave it.
    fn rate(&self, Entry { usage, at, .. }: &Entry) -> (Rate, bool) {
        let begun = self.prices.iter().filter(|it| it.metric == usage.metric && it.from <= *at);
        let price =
            begun.filter(|it| it.root.is_none_or(|it| it == root(usage.user))).max_by_key(|it| (it.root, it.from));
        let by_rule = price.and_then(|price| price.large).filter(|_| usage.large);
        (by_rule.or(price.map(|price| price.rate)).unwrap_or(Rate::OPENING), by_rule.is_some())
    }

    /// Of entries in order of time whose steps count together, with the first `held` of the units that they hold.
    fn in_steps(&self, places: &[usize], mut held: i64) -> Vec<(usize, i64)> {
        let mut each_unit = Vec::new();
        for &place in places {
            let entry = &self.entries[place];
            let units = if self.is_held(entry) { entry.usage.units.min(held) } else { entry.usage.units };
            held -= if self.is_held(entry) { units } else { 0 };
            each_unit.extend(std::iter::repeat_n((place, self.rate(entry).0), units as usize));
        }
        let total = each_unit.len() as i64;
        let cost = |number, rate: Rate| match rate.above {
            Some(it) if it.by_volume && total > Rate::STEP => it.per_unit + it.flat * i64::from(number == total),
            Some(it) if number > Rate::STEP => it.per_unit + it.flat * i64::from(number == Rate::STEP + 1),
            _ => rate.per_unit,
        };
        let mut costs: BTreeMap<_, _> = places.iter().map(|&place| (place, 0)).collect();
        (1..).zip(each_unit).for_each(|(number, (place, rate))| *costs.entry(place).or_default() += cost(number, rate));
        costs.into_iter().collect()
    }

    /// Each entry that `range` gives a range to, with its cost. Steps count within a range, and holds add the most.
    fn priced(&self, range: impl Fn(&Entry) -> Option<Span>) -> Vec<(usize, i64)> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (place, entry) in self.entries.iter().enumerate() {
            let Some(range) = range(entry) else { continue };
            groups.entry((range, entry.usage.metric, self.rate(entry).1)).or_default().push(place);
        }
        let dearest = |mut places: Vec<usize>| {
            places.sort_by_key(|&place| self.entries[place].at);
            let held =
                places.iter().map(|&it| &self.entries[it]).filter(|it| self.is_held(it)).map(|it| it.usage.units);
            let choices = (0..=held.sum()).map(|held| self.in_steps(&places, held));
            choices.max_by_key(|costs| costs.iter().map(|cost| cost.1).sum::<i64>()).unwrap()
        };
        groups.into_values().flat_map(dearest).collect()
    }

    /// What a report over a period says.
    pub fn bill(&self, metric: Metric, payer: User, period: Span) -> i64 {
        let is_billed =
            |it: &Entry| it.kind == Kind::Event && (it.usage.metric, root(it.usage.user)) == (metric, payer);
        self.priced(|it| (is_billed(it) && holds(period, it.at)).then_some(period)).iter().map(|cost| cost.1).sum()
    }

    fn counts(&self, metric: Metric, entry: &Entry) -> bool {
        let is_linked =
            entry.usage.metric == Metric::Tokens && self.links.get(&metric).is_some_and(|&it| entry.at >= it);
        entry.usage.metric == metric || entry.feeds.contains(&metric) || is_linked
    }

    pub fn account(&self, metric: Metric, user: User, with_holds: bool) -> Account {
        let counts = |it: &Entry| {
            let is_live = matches!(it.kind, Kind::Event | Kind::PlainCommit) || (with_holds && self.is_held(it));
            is_live && is_within(it.usage.user, user) && self.counts(metric, it)
        };
        let has_steps = root(user) == user && matches!(self.windows[&metric], "month" | "billing_cycle");
        let is_stepped = |it: &Entry| has_steps && it.usage.metric == Metric::Calls;
        let mut costs = self.priced(|it| (counts(it) && is_stepped(it)).then(|| self.window(metric, user, it.at)));
        for (place, entry) in self.entries.iter().enumerate().filter(|(_, it)| counts(it) && !is_stepped(it)) {
            let Rate { per_unit, above } = self.rate(entry).0;
            let highest = above.map_or(per_unit, |above| above.per_unit.max(per_unit));
            costs.push((place, entry.usage.units * if entry.usage.metric == metric { 1 } else { highest }));
        }
        costs.sort_by_key(|&(place, _)| self.entries[place].at);

        let mut account = Account::default();
        for (place, cost) in costs {
            let Entry { at, frozen, .. } = self.entries[place];
            let window = self.window(metric, user, at);
            let frozen = frozen.filter(|_| metric == Metric::Wallet && root(user) == user);
            let allowance = if metric == Metric::Wallet { 0 } else { self.limit(metric, user, window) };
            let mut due = (account.window(window).owed + cost - allowance).clamp(0, cost);
            let mut owed = cost - frozen.unwrap_or(0);
            let mut grants: Vec<_> = self.grants_of(metric, user).filter(|(_, it)| holds(it.covers, at)).collect();
            grants.sort_by_key(|(_, grant)| (at < grant.effective_at, grant.rank));
            for (number, grant) in grants.into_iter().filter(|_| frozen.is_none()) {
                let paid = due.min(grant.units - grant.on_statements - account.paid_by(number));
                account.payments.push((place, number, paid));
                (due, owed) = (due - paid, owed - paid);
            }
            let sums = account.windows.entry(window).or_default();
            *sums = WindowSums { cost: sums.cost + cost, owed: sums.owed + owed };
        }
        account
    }

    /// What a check says of a time: used, reserved, the hard limit with its credit, and what remains.
    pub fn check(&self, metric: Metric, user: User, at: Micros) -> [i64; 4] {
        let (window, account) = (self.window(metric, user, at), self.account(metric, user, true));
        let (WindowSums { cost, owed }, limit) = (account.window(window), self.limit(metric, user, window));
        let covering = self.grants_of(metric, user).filter(|(_, grant)| holds(grant.covers, at));
        let free: i64 = covering.map(|(number, it)| it.units - it.on_statements - account.paid_by(number)).sum();
        let used = self.account(metric, user, false).window(window).cost;
        [used, cost - used, limit + cost - owed + free, if owed > limit { 0 } else { limit - owed + free }]
    }

    /// The accounts that count an entry, as far as their credit is known.
    fn counting(&self, entry: &Entry) -> Vec<(Metric, User)> {
        let user = entry.usage.user;
        let levels = user.match_indices('/').map(|(end, _)| &user[..end]).chain([user]);
        let all = levels.flat_map(|level| LIMITED.map(|metric| (metric, level)));
        all.filter(|&(metric, level)| self.counts(metric, entry) && self.knows_credit(metric, level)).collect()
    }

    /// Each account that should have refused an entry, with the window that it leaves owing too much.
    pub fn refusals(&self, before: &Self, entry: &Entry, only_if_raised: bool) -> Vec<(Metric, User, Span)> {
        let refusal = |(metric, user)| {
            let [was, is] = [before, self].map(|model| model.account(metric, user, true));
            let own = self.window(metric, user, entry.at);
            let is_free = metric != Metric::Images && is.window(own).cost <= was.window(own).cost;
            let refuses = |&window: &Span| {
                let owed = is.window(window).owed;
                let is_at_fault = owed > was.window(window).owed || (window == own && !only_if_raised && !is_free);
                is_at_fault && owed > self.limit(metric, user, window)
            };
            [own].into_iter().chain(is.windows.keys().copied()).find(refuses).map(|window| (metric, user, window))
        };
        self.counting(entry).into_iter().filter(|it| before.knows_credit(it.0, it.1)).filter_map(refusal).collect()
    }

    /// Raises the alarms that an event does, once it is counted.
    pub fn warn(&mut self, entry: &Entry) {
        for (metric, user) in self.counting(entry).into_iter().filter(|(metric, _)| *metric == Metric::Images) {
            let (start, [used, _, hard, _]) =
                (self.window(metric, user, entry.at).0, self.check(metric, user, entry.at));
            let soft = (used > SOFT_LIMIT && root(user) == user).then(|| "soft_limit".to_owned());
            let share = (used > 0 && used * 100 >= hard * ALERT_PERCENT).then(|| format!("percent_{ALERT_PERCENT}"));
            self.alarms.extend(soft.into_iter().chain(share).map(|threshold| (user, start, threshold)));
        }
    }

    /// It keeps what it has paid and what holds need, but not for the time before it was made.
    pub fn void_grant(&mut self, number: usize) {
        let Grant { metric, user, effective_at, .. } = self.grants[number];
        if !self.knows_credit(metric, user) {
            self.revised.insert(user);
        }
        let [used, held] = [false, true].map(|with_holds| {
            let payments = self.account(metric, user, with_holds).payments.into_iter();
            payments.filter(|it| it.1 == number && self.entries[it.0].at >= effective_at).map(|it| it.2).sum::<i64>()
        });
        let grant = &mut self.grants[number];
        if !std::mem::replace(&mut grant.is_voided, true) {
            grant.units = grant.on_statements + used.max(held);
            grant.covers = (effective_at, grant.covers.1.min(self.now + 1));
        }
    }

    pub fn close(&mut self, payer: User, period: Span) {
        let payments = self.account(Metric::Wallet, payer, false).payments;
        let within = self.entries.iter_mut().enumerate().filter(|(_, it)| holds(period, it.at));
        for (place, entry) in within.filter(|(_, it)| root(it.usage.user) == payer && it.kind == Kind::Event) {
            let own = payments.iter().filter(|payment| payment.0 == place);
            own.clone().for_each(|&(_, grant, paid)| self.grants[grant].on_statements += paid);
            entry.frozen = Some(own.map(|payment| payment.2).sum());
        }
        self.closed.push((payer, period));
    }
}
