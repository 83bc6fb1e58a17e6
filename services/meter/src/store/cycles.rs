//! Says which period a subscriber closes next: the time before it first subscribed, and then each cycle in turn.

use snug_api::Result;
use snug_base::time::Micros;
use snug_sql::Connection;

use super::closing::Closable;
use super::spans::{self, Span};
use super::tables::accounts;
use crate::billing::{CloseForAll, Payer, Prices};
use crate::values::calendar::Window;
use crate::values::catalog::Catalog;

/// Each payer comes with the end of its period, which is no later than that of its next cycle.
pub async fn next_periods(
    on: &impl Connection,
    catalog: &Catalog,
    closes: &[CloseForAll],
    payers: Vec<(Payer, Micros)>,
) -> Result<Vec<Closable>> {
    let mut all = Vec::with_capacity(payers.len());
    let mut first = Vec::new();
    for (payer, end) in payers {
        let cycle_start = payer.subscriber.as_ref().map(|it| it.progress.closed_until).filter(|&until| until > 0);
        let start = cycle_start.or_else(|| payer.all_closed(closes).end());
        first.extend(start.is_none().then_some(all.len()));
        // A first period has all earlier time, so that whatever arrives for that is an adjustment.
        let start = start.unwrap_or(0);
        // So that a close which runs late has the same charges.
        all.push(Closable { charges_until: end, ..Closable::new(payer, Window { start, end }) });
    }

    let users: Vec<_> = first.iter().map(|&place| all[place].payer.user.clone()).collect();
    let (mut owners, mut wanted) = (Vec::new(), Vec::new());
    for ((&place, user), accounts) in
        first.iter().zip(&users).zip(accounts::of_users(on, &Vec::from_iter(&users)).await?)
    {
        let metrics = accounts.into_iter().filter_map(|(id, _)| catalog.get(id)).filter(|it| it.measure().is_none());
        wanted
            .extend(metrics.map(|it| Span::new(Prices::of(it), user, Window { start: 0, end: all[place].period.end })));
        owners.resize(wanted.len(), place);
    }
    let found = spans::first_times(on, &wanted).await?;
    for place in first {
        let own = owners.partition_point(|&owner| owner < place)..owners.partition_point(|&owner| owner <= place);
        let closable = &mut all[place];
        match found[own].iter().flatten().min() {
            Some(&at) => closable.shown_from = at,
            // It has no statement, so they wait for its first cycle's.
            None if closable.payer.subscriber.is_some() => closable.charges_until = 0,
            None => closable.shown_from = closable.period.end,
        }
    }
    Ok(all)
}
