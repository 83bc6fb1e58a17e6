//! Which periods are closed for whom.

use std::collections::BTreeMap;

use crate::values::calendar::Window;

#[derive(Default, PartialEq)]
pub struct ClosedPeriods {
    pub for_all: Vec<ClosedForAll>,
    /// By user.
    pub own: BTreeMap<String, Vec<Window>>,
}

#[derive(Clone, PartialEq)]
pub struct ClosedForAll {
    pub period: Window,
    /// Until it is finished, it has reached only the ids below this.
    pub resume_at: Option<String>,
}

impl ClosedForAll {
    /// Whether it has closed the period for this id, or for any after it.
    pub fn has_reached(&self, id: &str) -> bool {
        self.resume_at.as_deref().is_none_or(|next| id < next)
    }
}

impl ClosedPeriods {
    /// A close for all users leaves out those who had one of their own in its way. So these never overlap.
    pub fn periods_of<'a>(&'a self, user: &'a str) -> impl Iterator<Item = Window> + Clone {
        let own = self.own.get(user).into_iter().flatten().copied();
        let reached = self.for_all.iter().filter(move |closure| closure.has_reached(user));
        let others = own.clone();
        own.chain(
            reached
                .map(|closure| closure.period)
                .filter(move |&period| !others.clone().any(|own| own.overlaps(period))),
        )
    }
}
