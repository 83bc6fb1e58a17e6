//! What can happen to one metric and its two users.

use bigdecimal::BigDecimal;
use proptest::prelude::*;
use proptest::{collection, option, sample};
use snug_proto::meter::Window;
use snug_runtime::time::Micros;

use crate::tests::{DAY, HOUR, MINUTE};

pub const USERS: [&str; 2] = ["ada", "bo"];
/// The one tier's.
pub const TIER_LIMIT: i32 = 30;

#[derive(Clone, Debug)]
pub struct History {
    pub setup: Setup,
    pub steps: Vec<Step>,
    pub cuts: Vec<Cut>,
}

/// All that an admin sets on the metric.
#[derive(Clone, Debug)]
pub struct Setup {
    pub window: Window,
    pub zone: Zone,
    pub soft: Option<BigDecimal>,
    pub hard: Option<BigDecimal>,
    pub enabled: bool,
    pub rearm_alerts: bool,
    pub alert_on_reserve: bool,
    pub price: Option<Price>,
}

/// None of them has summer time, so the model needs no database of zones.
#[derive(Clone, Copy, Debug)]
pub struct Zone {
    pub name: &'static str,
    pub offset: Micros,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    pub per_unit: BigDecimal,
    pub currency: &'static str,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Calls that are made at once, each by a user's number.
    Batch {
        acts: Vec<(usize, Act)>,
        elsewhere: bool,
    },
    Change(Setup),
    Wait(Micros),
    Erase(usize),
    Check,
}

#[derive(Clone, Debug)]
pub enum Act {
    Ingest {
        key: u8,
        units: BigDecimal,
        age: Micros,
        model: &'static str,
        overage: bool,
        backfill: bool,
    },
    /// Of the user's events, whichever this picks.
    Void(sample::Index),
    Reserve {
        key: u8,
        units: BigDecimal,
        hours: i64,
        by_delegate: bool,
    },
    Commit {
        which: sample::Index,
        key: Option<u8>,
        units: BigDecimal,
        record: bool,
        overage: bool,
    },
    Grant {
        key: u8,
        units: BigDecimal,
    },
    /// Changes the anchor alone, to this long ago.
    Anchor(Option<Micros>),
    Terms {
        on_tier: bool,
        hard: Option<BigDecimal>,
    },
}

/// An instant at which time is cut: this far from an event.
#[derive(Clone, Debug)]
pub struct Cut {
    pub event: sample::Index,
    pub shift: Micros,
}

impl History {
    /// This model knows grants only as a part of a prepaid limit. So a history has either that window alone, or no grants.
    fn with_grants_only_if_prepaid(mut self) -> Self {
        let is_prepaid = self.setup.window == Window::Prepaid;
        for step in &mut self.steps {
            match step {
                Step::Change(setup) if is_prepaid => setup.window = Window::Prepaid,
                Step::Batch { acts, .. } if !is_prepaid => acts.retain(|(_, act)| !matches!(act, Act::Grant { .. })),
                _ => {}
            }
        }
        self
    }
}

fn decimal(text: &str) -> BigDecimal {
    text.parse().unwrap()
}

fn any_units() -> impl Strategy<Value = BigDecimal> {
    prop_oneof![
        8 => (0..50_i64).prop_map(|tenths| BigDecimal::new(tenths.into(), 1)),
        3 => (0..3_000_000_000_i64).prop_map(|billionths| BigDecimal::new(billionths.into(), 9)),
        1 => Just(decimal("999999999999999.999999999")),
    ]
}

fn any_setup() -> impl Strategy<Value = Setup> {
    let window =
        sample::select(&[Window::Day, Window::Month, Window::BillingCycle, Window::BillingCycle, Window::Prepaid]);
    let zone = sample::select(vec![
        Zone { name: "UTC", offset: 0 },
        Zone { name: "Asia/Kathmandu", offset: 5 * HOUR + 45 * MINUTE },
        Zone { name: "Pacific/Honolulu", offset: -10 * HOUR },
    ]);
    let limit = |most: i32| option::weighted(0.8, (0..most).prop_map(BigDecimal::from));
    let per_unit = sample::select(&["0", "0.1", "3", "0.000000000000000007", "123456.789012345678901"]);
    let price = (per_unit, sample::select(&["USD", "USD", "EUR"]));
    let price =
        option::weighted(0.7, price.prop_map(|(per_unit, currency)| Price { per_unit: decimal(per_unit), currency }));
    (window, zone, limit(10), limit(25), prop::bool::weighted(0.9), any::<[bool; 2]>(), price).prop_map(
        |(window, zone, soft, hard, enabled, [rearm_alerts, alert_on_reserve], price)| Setup {
            window,
            zone,
            soft,
            hard,
            enabled,
            rearm_alerts,
            alert_on_reserve,
            price,
        },
    )
}

/// From a little ahead to too old, with many in the same quarter hour.
fn any_age() -> impl Strategy<Value = Micros> {
    prop_oneof![2 => Just(0), 3 => -4 * MINUTE..20 * MINUTE, 2 => 0..2 * DAY, 2 => 0..40 * DAY]
}

fn any_act() -> impl Strategy<Value = Act> {
    let rarely = || prop::bool::weighted(0.2);
    let model = sample::select(&["", "small", "large"]);
    prop_oneof![
        9 => (0..40_u8, any_units(), any_age(), model, rarely(), rarely()).prop_map(
            |(key, units, age, model, overage, backfill)| Act::Ingest { key, units, age, model, overage, backfill }
        ),
        2 => any::<sample::Index>().prop_map(Act::Void),
        4 => (0..6_u8, any_units(), 1..100_i64, any::<bool>())
            .prop_map(|(key, units, hours, by_delegate)| Act::Reserve { key, units, hours, by_delegate }),
        4 => (any::<sample::Index>(), option::of(0..2_u8), any_units(), any::<bool>(), rarely())
            .prop_map(|(which, key, units, record, overage)| Act::Commit { which, key, units, record, overage }),
        1 => (0..4_u8, any_units()).prop_map(|(key, units)| Act::Grant { key, units }),
        2 => option::weighted(0.9, any_age()).prop_map(Act::Anchor),
        1 => (any::<bool>(), option::of(any_units())).prop_map(|(on_tier, hard)| Act::Terms { on_tier, hard }),
    ]
}

pub fn any_history() -> impl Strategy<Value = History> {
    let acts = collection::vec((0..USERS.len(), any_act()), 1..12);
    let step = prop_oneof![
        16 => (acts, any::<bool>()).prop_map(|(acts, elsewhere)| Step::Batch { acts, elsewhere }),
        6 => any_setup().prop_map(Step::Change),
        6 => prop_oneof![0..5 * MINUTE, 0..DAY, 0..20 * DAY].prop_map(Step::Wait),
        4 => Just(Step::Check),
        1 => (0..USERS.len()).prop_map(Step::Erase),
    ];
    let shift = prop_oneof![-1..=1_i64, -20 * MINUTE..20 * MINUTE];
    let cut = (any::<sample::Index>(), shift).prop_map(|(event, shift)| Cut { event, shift });
    (any_setup(), collection::vec(step, 5..30), collection::vec(cut, 1..6))
        .prop_map(|(setup, steps, cuts)| History { setup, steps, cuts }.with_grants_only_if_prepaid())
}
