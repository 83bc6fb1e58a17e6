//! What grants have paid, by the time of the usage. Statements read it, and so does a counter that is counted again.

use std::collections::BTreeMap;
use std::ops::Range;

use bigdecimal::BigDecimal;
use sea_orm::DatabaseTransaction;
use snug_runtime::Result;
use snug_runtime::sql::Scan;
use snug_runtime::time::Micros;

use crate::ledger::{Account, Payment};
use crate::store::bulk;
use crate::store::parts::Parts;
use crate::store::query::{self, Parameters, row};
use crate::values::names::{MetricId, Whose};

pub const TABLE: &str = "meter_payments";

row! {
    struct PaymentRow { metric_id: i64, user_id: String, at: i64, payer: String, billions: i64, ones: i64, billionths: i64 }
}

row! {
    struct Paid { payer: String, billions: i64, ones: i64, billionths: i64 }
}

pub async fn save(transaction: &DatabaseTransaction, accounts: &[Account]) -> Result<()> {
    let mut rows = Vec::new();
    for Account { id, payments, .. } in accounts {
        let mut sums = BTreeMap::<_, i128>::new();
        for Payment { spot, billionths } in payments {
            *sums.entry(spot).or_default() += billionths;
        }
        // A row is the user's, whichever level's grant paid, so that it is erased with that user.
        for (spot, sum) in sums {
            let Parts { billions, ones, billionths } = Parts::of(sum)?;
            rows.push(PaymentRow {
                metric_id: id.metric.0,
                user_id: spot.user.to_string(),
                at: spot.at,
                payer: id.user.to_string(),
                billions,
                ones,
                billionths,
            });
        }
    }
    let conflict = "ON CONFLICT (metric_id, user_id, at, payer) DO UPDATE SET \
        billions = meter_payments.billions + excluded.billions, ones = meter_payments.ones + excluded.ones, \
        billionths = meter_payments.billionths + excluded.billionths";
    bulk::insert(transaction, TABLE, rows, conflict).await
}

pub async fn by_payer(
    scan: &mut Scan,
    metric: MetricId,
    whose: &Whose,
    range: &Range<Micros>,
) -> Result<BTreeMap<String, BigDecimal>> {
    let mut parameters = Parameters::from([metric.0.into(), range.start.into(), range.end.into()]);
    let only = parameters.only(whose);
    let select = format!(
        "SELECT payer, {} FROM {TABLE} WHERE metric_id = $1 {only} AND at >= $2 AND at < $3 GROUP BY 1",
        Parts::SUMS
    );
    let mut all = BTreeMap::new();
    let visit = |Paid { payer, billions, ones, billionths }| {
        all.insert(payer, BigDecimal::new(Parts { billions, ones, billionths }.sum().into(), 9));
        Ok(())
    };
    query::each(scan, select, parameters, visit).await?;
    Ok(all)
}
