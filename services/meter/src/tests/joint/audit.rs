//! The invariants of billing.

use bigdecimal::{BigDecimal, ToPrimitive};
use proptest::prelude::*;
use serde_json::json;
use snug_proto::meter::{self as proto, GrantStatus, LineKind};
use snug_runtime::Result;

use super::calls::{Caller, dimensions};
use super::history::{Hundredths, Metric, ROOTS, USERS, Usage};
use super::model::Count;
use crate::api;
use crate::tests::{admin, message};

type Audit = Result<(), TestCaseError>;

fn amount(text: &str) -> Hundredths {
    let hundredths = text.parse::<BigDecimal>().unwrap() * 100_i32;
    assert!(hundredths.is_integer(), "{text}");
    hundredths.to_i64().unwrap()
}

impl Caller<'_> {
    pub async fn check(self, user: &str, usage: Usage) -> Result<proto::CheckResponse> {
        let fields = json!({"user_id": self.id(user), "planned_units": usage.units, "dimensions": dimensions(usage)});
        api::check::check(
            self.engine,
            &admin(),
            proto::CheckRequest { metric: self.name(usage.metric), ..message(fields) },
        )
        .await
    }

    async fn grants(self, metric: Metric, user: &str) -> Result<Vec<proto::Grant>> {
        let request =
            proto::ListGrantsRequest { metric: self.name(metric), user_id: self.id(user), ..Default::default() };
        Ok(api::grants::list(self.engine, &admin(), request).await?.grants)
    }
}

/// At every level, a budget is its sources' priced events, and no window holds more than its allowance and its credit.
pub async fn limits(caller: Caller<'_>) -> Audit {
    let now = caller.now();
    for metric in Metric::WITH_QUOTAS {
        for user in USERS {
            let counts = caller.model.borrow().counts(metric, user, now);
            let Count { used, reserved } = counts.get(&metric.window(now)).copied().unwrap_or_default();
            let found = caller.check(user, Usage { metric, units: 0, large: false }).await?;
            prop_assert_eq!(
                [amount(&found.current_usage), amount(&found.reserved_units)],
                [used, reserved],
                "{:?} {}",
                metric,
                user
            );
            prop_assert!(used + reserved <= amount(&found.hard_limit), "{:?} {} {:?}", metric, user, found);

            let grants = if ROOTS.contains(&user) { caller.grants(metric, user).await? } else { Vec::new() };
            let credit: Hundredths =
                grants.iter().map(|grant| amount(&grant.spent) + amount(&grant.reserved_units)).sum();
            let excess = |count: &Count| (count.used + count.reserved - metric.allowance(user)).max(0);
            prop_assert!(
                counts.values().map(excess).sum::<Hundredths>() <= credit,
                "{:?} {} {:?}",
                metric,
                user,
                grants
            );
            prop_assert!(credit <= counts.values().map(|count| count.used + count.reserved).sum());
            grants_are_whole(caller, metric, user, &grants)?;
        }
    }
    Ok(())
}

/// What was given is what was spent, is left, has expired and was voided, and none of those is negative.
fn grants_are_whole(caller: Caller<'_>, metric: Metric, root: &str, grants: &[proto::Grant]) -> Audit {
    let model = caller.model.borrow();
    let given =
        model.grants.iter().filter(|grant| grant.metric == metric && grant.root == root).map(|grant| grant.amount);
    let mut accounted = 0;
    for grant in grants {
        let unspent = amount(&grant.units) - amount(&grant.spent);
        prop_assert!(unspent >= amount(&grant.reserved_units), "{:?}", grant);
        let lapsed = if matches!(grant.status(), GrantStatus::Expired | GrantStatus::Voided) { unspent } else { 0 };
        accounted += amount(&grant.spent) + amount(&grant.remaining) + lapsed;
    }
    prop_assert_eq!(accounted, given.sum::<Hundredths>());
    Ok(())
}

/// Once all is closed, a root's statements add up to its report, to what its grants have paid, and to its charges.
pub async fn statements(caller: Caller<'_>) -> Audit {
    let Caller { engine, model, .. } = caller;
    for root in ROOTS {
        let whole = || json!({"user_id": caller.id(root), "from": "0"});
        let request = proto::ListStatementsRequest { page_size: Some(100), ..message(whole()) };
        let statements = api::statements::list(engine, &admin(), request).await?.statements;
        let wallet = caller.name(Metric::Spend);
        let [mut usage, mut credit, mut charges] = [0; 3];
        for line in statements.iter().flat_map(|statement| &statement.lines) {
            let sum = match line.kind() {
                LineKind::Charge => &mut charges,
                _ if line.metric() == wallet => &mut credit,
                _ => &mut usage,
            };
            *sum += amount(&line.amount);
        }
        let rows = api::reads::report(engine, &admin(), message(whole())).await?.rows;
        let reported: Hundredths = rows.iter().map(|row| amount(&row.amount)).sum();
        let counted =
            api::reads::usage(engine, &admin(), proto::GetUsageRequest { metric: wallet, ..message(whole()) }).await?;
        let paid: Hundredths = caller.grants(Metric::Spend, root).await?.iter().map(|grant| amount(&grant.spent)).sum();
        let model = model.borrow();
        prop_assert_eq!([usage, reported, amount(&counted.total)], [model.spend(root); 3]);
        prop_assert_eq!(credit, -paid);
        prop_assert_eq!(charges, model.charges.get(root).copied().unwrap_or(0));
        prop_assert_eq!(
            statements.iter().map(|statement| amount(&statement.total)).sum::<Hundredths>(),
            usage + credit + charges
        );
    }
    Ok(())
}
