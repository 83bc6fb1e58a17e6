//! What was billed, by month, currency and package.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use snug_api::principal::Principal;
use snug_api::{Error, Result};
use snug_proto::meter::{self as proto, GetRevenueRequest, GetRevenueResponse};

use crate::billing::Revenue;
use crate::engine::Engine;
use crate::store::tables::statements::{self, Selection};
use crate::values::money::Currency;
use crate::values::month::Month;
use crate::values::names::Whose;
use crate::values::statement::{LineKind, Statement};

const USUAL_MONTHS: i32 = 12;
const MAX_MONTHS: i32 = 60;
/// Currencies are users' text, so nothing else bounds them.
const MAX_ROWS: usize = 50_000;

/// What a sum is of. A coarser one has no month, or no package.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    currency: Currency,
    month: Option<Month>,
    package: Option<String>,
}

type Sums = BTreeMap<Group, Revenue>;

pub async fn get(engine: &Engine, _: &Principal, request: GetRevenueRequest) -> Result<GetRevenueResponse> {
    let now = engine.clock.now();
    let last = Month::optional("last_month", &request.last_month)?.unwrap_or_else(|| Month::at(now, &TimeZone::UTC));
    let first = Month::optional("first_month", &request.first_month)?.unwrap_or(last.plus(1 - USUAL_MONTHS));
    if first > last || first.plus(MAX_MONTHS) <= last {
        return Err(Error::invalid(format!("first_month to last_month must be 1 to {MAX_MONTHS} months")));
    }
    let selection = Selection { months: Some(first..=last), ..Selection::all_of(Whose::Everyone) };

    let mut rows = Sums::new();
    let add = |month: Month, statement: Statement| {
        for line in &statement.lines {
            let own = if let LineKind::Fee { package, .. } = &line.kind { Some(package) } else { None };
            let package = own.or(statement.package.as_ref()).cloned();
            let group = Group { currency: statement.currency.clone(), month: Some(month), package };
            rows.entry(group).or_default().add_line(line, statement.payment.status);
        }
        if rows.len() > MAX_ROWS {
            return Err(Error::invalid(format!("this comes to over {MAX_ROWS} rows; ask for fewer months")));
        }
        Ok(())
    };
    statements::each(&mut engine.scans.begin().await?, &selection, add).await?;

    let totals = regroup(&rows, |group| Group { month: None, package: None, ..group });
    let mut months = regroup(&rows, |group| Group { package: None, ..group });
    for month in (0..MAX_MONTHS).map(|later| first.plus(later)).take_while(|&month| month <= last) {
        for total in totals.keys() {
            months.entry(Group { month: Some(month), ..total.clone() }).or_default();
        }
    }
    let packages = regroup(&rows, |group| Group { month: None, ..group });
    let [totals, months, packages, rows] =
        [totals, months, packages, rows].map(|it| it.into_iter().map(message).collect());
    Ok(GetRevenueResponse { totals, months, packages, rows, as_of: snug_proto::timestamp(now) })
}

fn regroup(rows: &Sums, coarser: impl Fn(Group) -> Group) -> Sums {
    let mut sums = Sums::new();
    rows.iter().for_each(|(group, revenue)| *sums.entry(coarser(group.clone())).or_default() += *revenue);
    sums
}

fn message((Group { currency, month, package }, revenue): (Group, Revenue)) -> proto::Revenue {
    proto::Revenue {
        month: month.map(|month| month.to_string()),
        package,
        fees: currency.write(revenue.fees),
        usage: currency.write(revenue.usage),
        credit: currency.write(revenue.credit),
        waivers: currency.write(revenue.waivers),
        other: currency.write(revenue.other),
        total: currency.write(revenue.total()),
        paid: currency.write(revenue.paid),
        open: currency.write(revenue.open),
        failed: currency.write(revenue.failed),
        voided: currency.write(revenue.voided),
        currency: currency.name().into(),
    }
}
