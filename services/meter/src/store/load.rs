//! Reads everything that a batch of actions could touch.

use std::collections::BTreeSet;

use sea_orm::DatabaseTransaction;
use snug_runtime::time::Micros;
use snug_runtime::{Error, Result};

use super::rows::{Rows, row};
use super::transaction::Entry;
use super::{columns, from_json};
use crate::ledger::{Action, Balance, Commit, Grant, Recorded, Reservation, Tracked};
use crate::quota::Standing;
use crate::window::Window;

pub(super) async fn accounts(transaction: &DatabaseTransaction, entries: &mut [Entry<'_>], now: Micros) -> Result<()> {
    standings(transaction, entries).await?;
    events(transaction, entries).await?;
    reservations(transaction, entries).await?;
    grants(transaction, entries).await?;
    balances(transaction, entries, now).await
}

/// A row for each action of which `pick` gives a text: its entry's place, the account, and that text.
fn wanted(entries: &[Entry<'_>], column: &'static str, pick: impl Fn(&Action) -> Option<&String>) -> Rows<4> {
    let mut rows = Rows::new(["place", "metric_id", "user_id", column]);
    for (place, entry) in (0_i64..).zip(entries) {
        for text in entry.actions.iter().filter_map(|(_, action)| pick(action)) {
            rows.push(row![place, entry.metric.id, entry.user, text]);
        }
    }
    rows
}

pub(super) fn standing(terms: &str, granted: &str) -> Result<Standing> {
    Ok(Standing { terms: from_json(terms)?, granted: granted.parse()? })
}

async fn standings(transaction: &DatabaseTransaction, entries: &mut [Entry<'_>]) -> Result<()> {
    let mut rows = Rows::new(["place", "metric_id", "user_id"]);
    (0_i64..).zip(&*entries).for_each(|(place, entry)| rows.push(row![place, entry.metric.id, entry.user]));
    for found in rows.find(transaction, "meter_accounts", "terms, granted").await? {
        let (place, terms, granted): (i64, String, String) = columns(&found)?;
        entries[place as usize].account.standing = Tracked::loaded(standing(&terms, &granted)?);
    }
    Ok(())
}

async fn events(transaction: &DatabaseTransaction, entries: &mut [Entry<'_>]) -> Result<()> {
    let rows = wanted(entries, "key", |action| match action {
        Action::Ingest(event) => Some(&event.key),
        Action::Void { key } | Action::Commit(Commit { id: key, record: Some(_), .. }) => Some(key),
        _ => None,
    });
    let fields = "key, at, window_start, window_end, units, dimensions, price, rank, voided";
    for found in rows.find(transaction, "meter_events", fields).await? {
        let (place, key, at, start, end, units, dimensions, price, rank, voided): (
            i64,
            _,
            _,
            _,
            _,
            String,
            _,
            _,
            _,
            i64,
        ) = columns(&found)?;
        let event = Recorded {
            at,
            window: Window { start, end },
            units: units.parse()?,
            dimensions,
            price,
            rank,
            voided: voided != 0,
        };
        entries[place as usize].account.events.insert(key, Tracked::loaded(event));
    }
    Ok(())
}

async fn reservations(transaction: &DatabaseTransaction, entries: &mut [Entry<'_>]) -> Result<()> {
    let by_id = wanted(entries, "id", |action| match action {
        Action::Commit(Commit { id, .. }) | Action::Expire { id } => Some(id),
        _ => None,
    });
    let by_key =
        wanted(entries, "key", |action| if let Action::Reserve { key, .. } = action { key.as_ref() } else { None });
    // The index on keys is partial, so a query must repeat its condition.
    for (rows, table) in [(by_id, "meter_reservations"), (by_key, "(SELECT * FROM meter_reservations WHERE key <> '')")]
    {
        let fields = "id, key, window_start, window_end, units, created_at, expires_at, status";
        for found in rows.find(transaction, table, fields).await? {
            let (place, id, key, start, end, units, created_at, expires_at, status): (
                i64,
                String,
                String,
                _,
                _,
                String,
                _,
                _,
                i64,
            ) = columns(&found)?;
            let (account, status) =
                (&mut entries[place as usize].account, (status as i32).try_into().map_err(Error::internal)?);
            let key = Some(key).filter(|key| !key.is_empty());
            account.reservation_keys.extend(key.clone().map(|key| (key, id.clone())));
            let reservation = Reservation {
                key,
                window: Window { start, end },
                units: units.parse()?,
                created_at,
                expires_at,
                status,
            };
            account.reservations.insert(id, Tracked::loaded(reservation));
        }
    }
    Ok(())
}

async fn grants(transaction: &DatabaseTransaction, entries: &mut [Entry<'_>]) -> Result<()> {
    let rows = wanted(entries, "key", |action| if let Action::Grant { key, .. } = action { Some(key) } else { None });
    for found in rows.find(transaction, "meter_grants", "key, units, created_at").await? {
        let (place, key, units, created_at): (i64, _, String, _) = columns(&found)?;
        entries[place as usize]
            .account
            .grants
            .insert(key, Tracked::loaded(Grant { units: units.parse()?, created_at }));
    }
    Ok(())
}

async fn balances(transaction: &DatabaseTransaction, entries: &mut [Entry<'_>], now: Micros) -> Result<()> {
    let mut rows = Rows::new(["place", "metric_id", "user_id", "window_start", "window_end"]);
    for (place, entry) in (0_i64..).zip(&*entries) {
        windows(entry, now)
            .into_iter()
            .for_each(|window| rows.push(row![place, entry.metric.id, entry.user, window.start, window.end]));
    }
    for found in rows.find(transaction, "meter_balances", "window_start, window_end, used, reserved, alarmed").await? {
        let (place, start, end, used, reserved, alarmed): (i64, _, _, String, String, _) = columns(&found)?;
        let balance = Balance { used: used.parse()?, reserved: reserved.parse()?, alarmed };
        entries[place as usize].account.balances.insert(Window { start, end }, Tracked::loaded(balance));
    }
    Ok(())
}

/// The windows of what is stored, of each action under the anchor that it will meet, and the current one at the end.
fn windows(Entry { metric, actions, account, .. }: &Entry<'_>, now: Micros) -> BTreeSet<Window> {
    let stored =
        account.events.values().map(|event| event.window).chain(account.reservations.values().map(|held| held.window));
    let (mut windows, mut anchor) = (stored.collect::<BTreeSet<_>>(), account.standing.anchor());
    for (metric, action) in actions {
        match action {
            Action::Ingest(event) => _ = windows.insert(metric.quota().window(event.at, anchor)),
            Action::Reserve { .. } => _ = windows.insert(metric.quota().window(now, anchor)),
            Action::SetTerms(terms) => anchor = terms.as_ref().and_then(|terms| terms.anchor),
            _ => {}
        }
    }
    windows.insert(metric.quota().window(now, anchor));
    windows
}
