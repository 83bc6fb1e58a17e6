//! Says whether a customer may make a request, and holds its worst case.

use snug_api::Result;

use super::reserve::{Reserve, Reserved};
use crate::ledger::action::Action;
use crate::ledger::draft::Draft;
use crate::ledger::working_set::WorkingSet;
use crate::values::names::{Customer, UserId};
use crate::values::units::Units;

#[derive(Clone)]
pub struct Admit {
    pub user: UserId,
    pub feature: Option<String>,
    pub hold: Option<Reserve>,
    /// Something else has refused the request, so the hold is only looked for by its key.
    pub is_refused: bool,
}

pub enum Admitted {
    Suspended {
        asked: Units,
    },
    LacksFeature,
    /// What became of the hold, if it was tried or is a repeat.
    Entitled(Option<Box<Reserved>>),
}

impl Admit {
    pub fn writes(&self) -> bool {
        self.hold.is_some() && !self.is_refused
    }
}

impl Action for Admit {
    type Outcome = Admitted;

    fn customer(&self) -> Customer {
        self.user.customer()
    }

    fn want(&self, set: &mut WorkingSet) -> Option<()> {
        self.hold.iter().try_for_each(|hold| if self.is_refused { hold.want_first(set) } else { hold.want(set) })
    }

    fn decide(&self, draft: &mut Draft<'_>) -> Result<Admitted> {
        if let Some(first) = self.hold.as_ref().map(|hold| hold.replay(draft)).transpose()?.flatten() {
            return Ok(Admitted::Entitled(Some(Box::new(first))));
        }
        let (set, customer) = (draft.set, self.user.root());
        if set.suspended.contains(customer) {
            // What a hold would cost is known only if its accounts were loaded.
            let tried = self.hold.as_ref().filter(|_| !self.is_refused).map(|hold| hold.decide(draft));
            draft.discard();
            return Ok(Admitted::Suspended {
                asked: match tried {
                    Some(Ok(Reserved::Suspended { asked })) => asked,
                    _ => self.hold.as_ref().map(Reserve::own_units).unwrap_or_default(),
                },
            });
        }
        let held = set.own_prices.timelines.get(customer).and_then(|it| it.held(set.now.max(it.changed_at())));
        if self.feature.as_ref().is_some_and(|feature| held.is_none_or(|held| !held.package.perks.has(feature))) {
            return Ok(Admitted::LacksFeature);
        }
        let hold = self.hold.as_ref().filter(|_| !self.is_refused);
        Ok(Admitted::Entitled(hold.map(|hold| hold.decide(draft).map(Box::new)).transpose()?))
    }
}
