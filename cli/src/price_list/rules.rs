//! Turns a model's prices into few rules. One for each kind, service and size of prompt would make 280.

use bigdecimal::BigDecimal;

use super::dimensions::{KIND, Kind, MODEL, Request, When};
use super::model::Model;

/// The events that a rule matches, its model aside.
#[derive(Clone, Copy)]
pub struct Scope {
    kind: Option<Kind>,
    request: Request,
}

impl Scope {
    /// `None` if the conditions match no event of an adapter's.
    pub fn of(when: &When) -> Option<Self> {
        Some(Self { request: Request::named(when)?, kind: when.get(KIND).and_then(|name| Kind::named(name)) })
    }

    fn matches(self, kind: Kind, request: Request) -> bool {
        self.kind.is_none_or(|own| own == kind)
            && self.request.service.is_none_or(|own| Some(own) == request.service)
            && (self.request.over == 0 || self.request.over == request.over)
    }

    fn conditions(self) -> usize {
        usize::from(self.kind.is_some()) + self.request.conditions()
    }

    fn when(self, model: &str) -> When {
        let mut when = self.request.when();
        when.insert(MODEL.into(), model.into());
        when.extend(self.kind.map(|kind| (KIND.into(), kind.name().into())));
        when
    }
}

struct Rule<'a> {
    scope: Scope,
    /// `None` for a rule that names no model, which must never win.
    price: Option<&'a BigDecimal>,
}

/// In their order. `general` are the metric's rules that name no model, and come before these.
///
/// A rule is added wherever those so far would give a wrong price. Requests come with the fewest dimensions first, so a
/// later rule never matches an event that is already right.
pub fn of<'a>(name: &str, model: &'a Model, general: &[Scope]) -> Vec<(When, &'a BigDecimal)> {
    let mut rules: Vec<_> = general.iter().map(|&scope| Rule { scope, price: None }).collect();
    // A rule that names no kind would also price the kinds that have no price.
    let is_whole = Kind::ALL.into_iter().all(|kind| model.price(kind, Request::PLAIN).is_some());
    for request in Request::all() {
        for named in is_whole.then_some(None).into_iter().chain(Kind::ALL.map(Some)) {
            let kind = named.unwrap_or(Kind::Input);
            let price = model.price(kind, request);
            if price.is_some() && price != charged(&rules, kind, request) {
                rules.push(Rule { scope: Scope { kind: named, request }, price });
            }
        }
    }
    rules.into_iter().filter_map(|rule| Some((rule.scope.when(name), rule.price?))).collect()
}

/// As the server matches: the most conditions win, and then the first.
fn charged<'a>(rules: &[Rule<'a>], kind: Kind, request: Request) -> Option<&'a BigDecimal> {
    let matching = rules.iter().filter(|rule| rule.scope.matches(kind, request));
    matching.rev().max_by_key(|rule| rule.scope.conditions() + usize::from(rule.price.is_some()))?.price
}
