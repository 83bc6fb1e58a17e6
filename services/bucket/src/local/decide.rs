//! Runs an operation on a shard. It is the twin of `decide.lua`, and a property test holds the two together.

use snug_base::time::{Micros, SECOND};

use super::shard::{Shard, StoredLimit, live};
use crate::kinds::State;
use crate::{Claim, Effect, Once, Operation, Outcome, Reading, Step};

/// The room that a step's limits have for it.
struct Room {
    /// When all have it, unless the step cannot wait for that.
    at: Option<Micros>,
    /// By claim, the need that is not met in time. Empty if all are.
    lacks: Vec<Option<u32>>,
}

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
        let rooms: Vec<_> = (0..operation.steps.len()).map(|step| self.weigh(operation, step, now)).collect();
        let steps = || operation.steps.iter().zip(&rooms);
        let mut takes = steps().filter(|(step, _)| matches!(step.effect, Effect::Take(_)));
        let turn = takes.try_fold(now, |turn, (_, room)| Some(turn.max(room.at?)));
        let mut outcome = Outcome { now, applied: turn.is_some(), replayed: false, readings: Vec::new() };
        for (step, room) in steps() {
            self.finish(step, room, turn, &mut outcome);
        }
        outcome
    }

    fn weigh(&mut self, operation: &Operation, index: usize, now: Micros) -> Room {
        let step = &operation.steps[index];
        let max_wait = match step.effect {
            Effect::Take(charge) | Effect::Try(charge) => Micros::from(charge.max_wait_ms) * 1000,
            _ => 0,
        };
        let mut room = Room { at: Some(now), lacks: Vec::new() };
        for (place, claim) in step.claims.iter().enumerate() {
            let need = operation.need(index, claim);
            let state = self.read(claim, now).state;
            if need == 0 || state.algorithm().has_room(need) {
                continue;
            }
            let at = state.algorithm().room_at(need).filter(|&at| at <= now + max_wait);
            room.at = room.at.zip(at).map(|(others, own)| others.max(own));
            if at.is_none() {
                room.lacks.resize(step.claims.len(), None);
                room.lacks[place] = Some(need);
            }
        }
        room
    }

    /// Does a step if the operation has a turn, and adds its readings to the outcome.
    fn finish(&mut self, step: &Step, room: &Room, turn: Option<Micros>, outcome: &mut Outcome) {
        let Outcome { now, applied, .. } = *outcome;
        let fits = room.at.is_some();
        let turn = turn.zip(room.at).map_or(now, |(others, own)| others.max(own));
        let all: Vec<_> = step.claims.iter().map(|claim| self.read(claim, now)).collect();
        let stamp = all.iter().map(|limit| limit.stamp + 1).fold(turn, Micros::max);
        let effect = if applied { step.effect } else { Effect::Look };
        for (place, (claim, mut limit)) in step.claims.iter().zip(all).enumerate() {
            let lacked = room.lacks.get(place).copied().flatten();
            let algorithm = limit.state.algorithm_mut();
            let entry_ends_at = match effect {
                Effect::Look => None,
                Effect::Take(charge) | Effect::Try(charge) => {
                    // Its own turn only: another step's subject must not hold up a bucket that others share.
                    let in_line = room.at.filter(|&at| at > now).and_then(|at| algorithm.wait_for(at));
                    limit.stamp = stamp;
                    algorithm.take(if fits { claim.amount } else { 0 }, stamp + charge.refundable).or(in_line)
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
