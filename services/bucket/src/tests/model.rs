//! Windows and slots, beside a model that remembers every charge and knows only what each kind promises.

use super::*;

const WINDOW_SECONDS: u32 = 6;
const WINDOW: Micros = WINDOW_SECONDS as Micros * SECOND;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Fixed,
    Sliding,
    Slots,
}

#[derive(Clone, Debug)]
enum Event {
    Pause(Micros),
    Check(u32),
    /// Sends again the check that is this many back.
    Retry(usize),
    Force(u32),
    Refund {
        back: usize,
        amount: u32,
    },
    Renew(usize),
    Limit(u32),
    Reset,
}

struct Charge {
    at: Micros,
    amount: u32,
    id: Option<ChargeId>,
}

struct Model {
    kind: Kind,
    max: u32,
    /// The latest time at which anything was written. A clock that is behind it stands still.
    latest: Micros,
    charges: Vec<Charge>,
}

impl Kind {
    fn counts(self, charge: &Charge, at: Micros) -> bool {
        match self {
            Self::Fixed => charge.at / WINDOW == at / WINDOW,
            Self::Sliding | Self::Slots => at < charge.at + WINDOW,
        }
    }
}

impl Model {
    fn rule(&self) -> Rule {
        let limits = Limits { max: self.max, window: WINDOW_SECONDS };
        match self.kind {
            Kind::Fixed => Rule::FixedWindow { policy: Policy { limits, since: 0 }, calendar: Calendar::EPOCH },
            Kind::Sliding => Rule::SlidingWindow(limits),
            Kind::Slots => Rule::Concurrency(limits),
        }
    }

    fn measure(&self, cost: u32) -> u32 {
        if self.kind == Kind::Slots { 1 } else { cost }
    }

    fn held(&self, at: Micros) -> u32 {
        self.charges.iter().filter(|charge| self.kind.counts(charge, at)).map(|charge| charge.amount).sum()
    }

    fn fits(&self, cost: u32, at: Micros) -> bool {
        self.held(at) + self.measure(cost) <= self.max
    }

    fn back(&mut self, back: usize) -> Option<&mut Charge> {
        self.charges.iter_mut().rev().nth(back).filter(|charge| charge.id.is_some())
    }
}

struct World {
    clock: Clock,
    store: Local,
    model: Model,
    /// Each check's outcome. Its place is its key.
    sent: Vec<Outcome>,
}

impl World {
    fn now(&self) -> Micros {
        self.clock.now().max(self.model.latest)
    }

    fn run(&mut self, action: Action, key: Option<usize>) -> Outcome {
        let once = key.map(|key| Once::memo(STRIPE, Space(1), key as u128, MemoFormat::Records, 1 << 50));
        let outcome =
            self.store.run(&Operation { once, ..operation(Space(1), "a", self.model.rule(), action) }).unwrap();
        if outcome.applied && !outcome.replayed && !matches!(action, Action::Look(_)) {
            self.model.latest = self.now();
        }
        outcome
    }

    fn check(&mut self, cost: u32) -> Result<(), TestCaseError> {
        let at = self.now();
        let outcome = self.run(Action::Take(cost), Some(self.sent.len()));
        let Reading { stamp, blocked, .. } = outcome.readings[0];
        let model = &mut self.model;
        prop_assert_eq!(outcome.applied, model.fits(cost, at));
        match blocked {
            None => model.charges.push(Charge { at, amount: model.measure(cost), id: Some(stamp + REFUNDABLE) }),
            Some(Blocked::Until(time)) => prop_assert!(model.fits(cost, time) && !model.fits(cost, time - 1)),
            Some(Blocked::Forever) => prop_assert!(model.measure(cost) > model.max),
        }
        self.sent.push(outcome);
        Ok(())
    }

    fn follow(&mut self, event: Event) -> Result<(), TestCaseError> {
        let at = self.now();
        let kind = self.model.kind;
        match event {
            Event::Pause(pause) => self.clock.advance(pause),
            Event::Limit(max) => self.model.max = max,
            Event::Check(cost) => self.check(cost)?,
            Event::Retry(back) => {
                let Some(key) = self.sent.len().checked_sub(back + 1) else { return Ok(()) };
                prop_assert_eq!(
                    self.run(Action::Take(1), Some(key)),
                    Outcome { replayed: true, ..self.sent[key].clone() }
                );
            }
            Event::Force(cost) => {
                prop_assert!(self.run(Action::Force(cost), None).applied);
                self.model.charges.push(Charge { at, amount: self.model.measure(cost), id: None });
            }
            Event::Refund { back, amount } => {
                let Some(charge) = self.model.back(back) else { return Ok(()) };
                let action = Action::Give(amount.min(charge.amount), charge.id.take().unwrap());
                charge.amount = charge.amount.saturating_sub(amount);
                self.run(action, None);
            }
            Event::Renew(back) => {
                let Some(charge) = self.model.back(back).filter(|_| kind == Kind::Slots) else { return Ok(()) };
                let is_held = charge.amount > 0 && kind.counts(charge, at);
                charge.at = if is_held { at } else { charge.at };
                let action = Action::Renew(charge.id.unwrap());
                prop_assert_eq!(self.run(action, None).readings[0].entry_ends_at, is_held.then_some(at + WINDOW));
            }
            Event::Reset => {
                // Their ids stay, to show that they get nothing back.
                self.model.charges.iter_mut().for_each(|charge| charge.at = 0);
                self.run(Action::Fill, None);
            }
        }
        let left = self.model.max.saturating_sub(self.model.held(self.now()));
        prop_assert_eq!(self.run(Action::Look(0), None).readings[0].remaining, left);
        Ok(())
    }
}

/// The model admits a check only if its window, its span or its slots then hold no more than the limit. So a store that
/// agrees with it never overshoots, and never refuses what fits.
#[test]
fn a_window_or_a_set_of_slots_admits_just_what_it_promises() {
    let event = prop_oneof![
        6 => short_pause().prop_map(Event::Pause),
        12 => (1..5_u32).prop_map(Event::Check),
        2 => (0..4_usize).prop_map(Event::Retry),
        1 => (1..20_u32).prop_map(Event::Force),
        4 => (0..6_usize, 1..5_u32).prop_map(|(back, amount)| Event::Refund { back, amount }),
        2 => (0..4_usize).prop_map(Event::Renew),
        1 => (1..14_u32).prop_map(Event::Limit),
        1 => Just(Event::Reset),
    ];
    let kind = prop::sample::select(&[Kind::Fixed, Kind::Sliding, Kind::Slots][..]);
    let outcome = runner(1000).run(&(kind, 1..14_u32, prop::collection::vec(event, 1..120)), |(kind, max, events)| {
        let clock = Clock::stopped_at(START);
        let model = Model { kind, max, latest: 0, charges: Vec::new() };
        let mut world = World { store: local(&clock), clock, model, sent: Vec::new() };
        events.into_iter().try_for_each(|event| world.follow(event))
    });
    outcome.unwrap();
}
