//! Usage and what it costs, by user, metric and currency.

use std::collections::BTreeMap;
use std::sync::Arc;

use bigdecimal::BigDecimal;
use snug_proto::meter::{GetReportRequest, GetReportResponse, Row};
use snug_runtime::auth::Principal;
use snug_runtime::{Error, Result};

use super::range;
use super::total::{Held, Total};
use crate::meter::Meter;
use crate::store::{Split, Tally};
use crate::users::whose;
use crate::{amount, window};

const MAX_ROWS: usize = 500_000;

impl Meter {
    pub async fn report(&self, caller: &Principal, request: GetReportRequest) -> Result<GetReportResponse> {
        let whose = whose(caller, request.user_id, request.all_users)?;
        let range = range(&request.from, &request.to, &window::zone(&request.timezone)?, self.clock.now())?;
        let metrics = match request.metric.as_str() {
            "" => self.metrics.all().await?.into_iter().map(Arc::new).collect(),
            name => vec![self.metrics.get(name).await?],
        };

        let (_turn, mut rows) = (self.long_read().await?, Vec::new());
        for metric in metrics {
            let (mut lines, mut held) = (BTreeMap::<_, (Total, BigDecimal)>::new(), Held::default());
            let add = |tally: Tally| {
                let price = tally.price.split_once(' ');
                let (total, amount) =
                    lines.entry((tally.key.clone(), price.map(|(_, currency)| currency.to_owned()))).or_default();
                total.add(&tally, &mut held)?;
                if let Some((per_unit, _)) = price {
                    *amount += tally.units.times(&per_unit.parse().map_err(Error::internal)?);
                }
                if rows.len() + lines.len() > MAX_ROWS {
                    return Err(Error::invalid(format!(
                        "the report would have over {MAX_ROWS} rows; ask for one metric or one user"
                    )));
                }
                Ok(())
            };
            self.queries
                .tallies(&metric, (&whose, &range), Split { user: true, price: true, ..Split::default() }, add)
                .await?;
            rows.extend(lines.into_iter().map(|((user_id, currency), (total, amount))| Row {
                user_id,
                metric: metric.name.clone(),
                units: total.value(metric.definition.aggregation).into(),
                amount: currency.as_ref().map(|_| amount::plain(&amount)).unwrap_or_default(),
                currency,
            }));
        }
        rows.sort_by(|a, b| (&a.user_id, &a.metric).cmp(&(&b.user_id, &b.metric)));
        Ok(GetReportResponse { rows })
    }
}
