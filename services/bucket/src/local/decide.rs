//! Runs an operation on a shard. It is the twin of `decide.lua`, and a property test holds the two together.

use snug_base::time::{Micros, SECOND};

use super::shard::{Shard, StoredLimit, live};
use crate::kinds::State;
use crate::{Claim, Effect, Once, Operation, Outcome, Reading, Step};

impl Shard {
    pub fn run(&mut self, operation: &Operation, now: Micros) -> Outcome {
        let Some(once) = &operation.once else { return self.decide(operation, now) };
        let until = match *once {
            Once::Memo { keep, .. } => now + keep,
            Once::Marker { deadline, .. } => deadline,
        };
        if now > until {
            return Outcome { now, applied: false, replayed: false, readings: Vec::new() };
        }
        if let Some(first) = live(&self.memos, once.key(), now) {
            return Outcome { replayed: true, ..first.clone() };
        }
        let outcome = self.decide(operation, now);
        let readings = if matches!(once, Once::Memo { .. }) { outcome.readings.clone() } else { Vec::new() };
        self.memos.insert(once.key().clone(), (Outcome { readings, ..outcome }, until));
        outcome
    }

    fn decide(&mut self, operation: &Operation, now: Micros) -> Outcome {
        let mut applied = true;
        let mut lacks = Vec::new();
        for (index, step) in operation.steps.iter().enumerate() {
            for claim in &step.claims {
                let need = operation.need(index, claim);
                let has_room = self.read(claim, now).state.algorithm().has_room(need) || need == 0;
                applied &= has_room || !matches!(step.effect, Effect::Take { .. });
                lacks.push(Some(need).filter(|_| !has_room));
            }
        }
        let mut outcome = Outcome { now, applied, replayed: false, readings: Vec::with_capacity(lacks.len()) };
        for step in &operation.steps {
            self.finish(step, &lacks[outcome.readings.len()..][..step.claims.len()], &mut outcome);
        }
        outcome
    }

    /// Does a step if the operation is applied, and adds its readings to the outcome.
    fn finish(&mut self, step: &Step, lacks: &[Option<u32>], outcome: &mut Outcome) {
        let Outcome { now, applied, .. } = *outcome;
        let fits = lacks.iter().all(Option::is_none);
        let all: Vec<_> = step.claims.iter().map(|claim| self.read(claim, now)).collect();
        let stamp = all.iter().map(|limit| limit.stamp + 1).fold(now, Micros::max);
        let effect = if applied { step.effect } else { Effect::Look };
        for ((claim, mut limit), &lacked) in step.claims.iter().zip(all).zip(lacks) {
            let algorithm = limit.state.algorithm_mut();
            let entry_ends_at = match effect {
                Effect::Look => None,
                Effect::Take { refundable } | Effect::Try { refundable } => {
                    limit.stamp = stamp;
                    algorithm.take(if fits { claim.amount } else { 0 }, stamp + refundable)
                }
                Effect::Give(charge_id) => algorithm.give(claim.amount, charge_id),
                Effect::Renew(charge_id) => algorithm.renew(charge_id),
                Effect::Fill => {
                    algorithm.fill();
                    None
                }
            };
            outcome.readings.push(Reading { stamp: limit.stamp, entry_ends_at, ..algorithm.report(lacked) });
            if effect != Effect::Look {
                self.write(claim, limit, now);
            }
        }
        let Some(counters) = step.counted_in.map(|space| self.counters.entry(space).or_default()) else { return };
        match step.effect {
            effect if effect.is_charge() && applied && fits => counters.allowed += 1,
            effect if effect.is_charge() => counters.denied += 1,
            Effect::Give(_) if applied => counters.refunded += 1,
            _ => {}
        }
    }

    fn read(&mut self, claim: &Claim, now: Micros) -> StoredLimit {
        let stored = live(&self.limits, &claim.key, now);
        let state = State::read(stored.map(|limit| &limit.state), &claim.rule, now);
        let limit = StoredLimit { state, stamp: stored.map_or(0, |limit| limit.stamp) };
        if stored.is_some_and(|stored| limit.state.must_replace(&stored.state)) {
            self.write(claim, limit.clone(), now);
        }
        limit
    }

    fn write(&mut self, claim: &Claim, limit: StoredLimit, now: Micros) {
        let seconds = claim.idle_seconds.max(limit.state.algorithm().life_seconds(now));
        let entry = (limit, now + Micros::from(seconds) * SECOND);
        match self.limits.get_mut(&claim.key) {
            Some(stored) => *stored = entry,
            None => drop(self.limits.insert(claim.key.clone(), entry)),
        }
    }
}
