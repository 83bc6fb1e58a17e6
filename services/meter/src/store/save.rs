//! Writes what a batch of actions changed, with one statement for each table.

use std::collections::BTreeMap;

use sea_orm::DatabaseTransaction;
use snug_runtime::Result;
use snug_runtime::time::Micros;

use super::rows::{Rows, row};
use super::transaction::Entry;
use super::{queries, to_json};
use crate::amount::Amount;
use crate::ledger::{Account, Alarm, Tracked};
use crate::webhook;
use crate::window::{BUCKET, bucket_of};

pub(super) async fn accounts(transaction: &DatabaseTransaction, entries: &[Entry<'_>]) -> Result<()> {
    standings(transaction, entries).await?;
    balances(transaction, entries).await?;
    events(transaction, entries).await?;
    rollups(transaction, entries).await?;
    reservations(transaction, entries).await?;
    grants(transaction, entries).await
}

/// Each changed value in one of the accounts' maps, with its metric and user.
fn changed<'a, K: 'a, V: 'a>(
    entries: &'a [Entry<'a>],
    map: fn(&Account) -> &BTreeMap<K, Tracked<V>>,
) -> impl Iterator<Item = (i64, &'a str, &'a K, &'a Tracked<V>)> {
    let values = move |entry: &'a Entry<'a>| {
        map(&entry.account).iter().map(|(key, value)| (entry.metric.id, entry.user, key, value))
    };
    entries.iter().flat_map(values).filter(|(.., value)| value.changed)
}

async fn standings(transaction: &DatabaseTransaction, entries: &[Entry<'_>]) -> Result<()> {
    let mut rows = Rows::new(["metric_id", "user_id", "terms", "granted"]);
    for Entry { metric, user, account: Account { standing, .. }, .. } in
        entries.iter().filter(|entry| entry.account.standing.changed)
    {
        rows.push(row![metric.id, *user, to_json(&standing.terms)?, standing.granted.to_string()]);
    }
    let conflict = "ON CONFLICT (metric_id, user_id) DO UPDATE SET terms = excluded.terms, granted = excluded.granted";
    rows.insert(transaction, "meter_accounts", conflict).await
}

async fn balances(transaction: &DatabaseTransaction, entries: &[Entry<'_>]) -> Result<()> {
    let mut rows = Rows::new(["metric_id", "user_id", "window_start", "window_end", "used", "reserved", "alarmed"]);
    for (metric, user, window, balance) in changed(entries, |account| &account.balances) {
        rows.push(row![
            metric,
            user,
            window.start,
            window.end,
            balance.used.to_string(),
            balance.reserved.to_string(),
            &balance.alarmed
        ]);
    }
    let conflict = "ON CONFLICT (metric_id, user_id, window_start, window_end) \
        DO UPDATE SET used = excluded.used, reserved = excluded.reserved, alarmed = excluded.alarmed";
    rows.insert(transaction, "meter_balances", conflict).await
}

async fn events(transaction: &DatabaseTransaction, entries: &[Entry<'_>]) -> Result<()> {
    let names = [
        "metric_id",
        "user_id",
        "key",
        "at",
        "window_start",
        "window_end",
        "units",
        "dimensions",
        "price",
        "rank",
        "voided",
    ];
    let (mut new, mut voided) = (Rows::new(names), Rows::new(names));
    for (metric, user, key, event) in changed(entries, |account| &account.events) {
        let (rows, window, units) =
            (if event.stored { &mut voided } else { &mut new }, event.window, event.units.to_string());
        rows.push(row![
            metric,
            user,
            key,
            event.at,
            window.start,
            window.end,
            units,
            &event.dimensions,
            &event.price,
            &event.rank,
            i64::from(event.voided)
        ]);
    }
    // A plain insert, so that the key's index would refuse a second copy even if the lock had failed.
    new.insert(transaction, "meter_events", "").await?;
    voided.insert(transaction, "meter_events", "ON CONFLICT (metric_id, user_id, key) DO UPDATE SET voided = 1").await
}

async fn rollups(transaction: &DatabaseTransaction, entries: &[Entry<'_>]) -> Result<()> {
    let mut sums = BTreeMap::<_, (i64, Amount, &str)>::new();
    let mut outranked = Rows::new(["metric_id", "user_id", "bucket", "dimensions"]);
    for (metric, user, _, event) in changed(entries, |account| &account.events) {
        let (events, units, rank) =
            sums.entry((metric, user, bucket_of(event.at), &event.dimensions, &event.price)).or_default();
        match (event.stored, event.voided) {
            (false, false) => (*events, *units, *rank) = (*events + 1, *units + event.units, (*rank).max(&event.rank)),
            (true, true) => (*events, *units) = (*events - 1, *units - event.units),
            _ => {}
        }
        if event.voided && !event.rank.is_empty() {
            outranked.push(row![metric, user, bucket_of(event.at), &event.dimensions]);
        }
    }

    let mut rows = Rows::new([
        "metric_id",
        "user_id",
        "bucket",
        "dimensions",
        "price",
        "events",
        "billions",
        "ones",
        "billionths",
        "rank",
    ]);
    for ((metric, user, bucket, dimensions, price), (events, units, rank)) in sums {
        let [billions, ones, billionths] = units.split();
        rows.push(row![metric, user, bucket, dimensions, price, events, billions, ones, billionths, rank]);
    }
    let conflict = "ON CONFLICT (metric_id, user_id, bucket, dimensions, price) DO UPDATE SET \
        events = meter_rollups.events + excluded.events, billions = meter_rollups.billions + excluded.billions, \
        ones = meter_rollups.ones + excluded.ones, billionths = meter_rollups.billionths + excluded.billionths, \
        rank = CASE WHEN excluded.rank > meter_rollups.rank THEN excluded.rank ELSE meter_rollups.rank END";
    rows.insert(transaction, "meter_rollups", conflict).await?;

    // A maximum cannot be subtracted from, so it is found again among the events that remain.
    let rerank = |given: &str| {
        format!(
            "UPDATE meter_rollups AS r SET rank = (SELECT coalesce(max(e.rank), '') FROM meter_events e \
         WHERE e.metric_id = r.metric_id AND e.user_id = r.user_id AND e.dimensions = r.dimensions \
         AND e.at >= r.bucket AND e.at < r.bucket + {BUCKET} AND e.voided = 0) \
         WHERE (metric_id, user_id, bucket, dimensions) IN (SELECT * FROM {given})"
        )
    };
    outranked.run(transaction, rerank).await.map(drop)
}

async fn reservations(transaction: &DatabaseTransaction, entries: &[Entry<'_>]) -> Result<()> {
    let names = [
        "metric_id",
        "user_id",
        "id",
        "key",
        "window_start",
        "window_end",
        "units",
        "created_at",
        "expires_at",
        "status",
    ];
    let (mut new, mut settled) = (Rows::new(names), Rows::new(names));
    for (metric, user, id, held) in changed(entries, |account| &account.reservations) {
        let (rows, window, units) =
            (if held.stored { &mut settled } else { &mut new }, held.window, held.units.to_string());
        rows.push(row![
            metric,
            user,
            id,
            held.key.as_deref().unwrap_or_default(),
            window.start,
            window.end,
            units,
            held.created_at,
            held.expires_at,
            held.status as i64
        ]);
    }
    new.insert(transaction, "meter_reservations", "").await?;
    let conflict = "ON CONFLICT (metric_id, id) DO UPDATE SET status = excluded.status";
    settled.insert(transaction, "meter_reservations", conflict).await
}

async fn grants(transaction: &DatabaseTransaction, entries: &[Entry<'_>]) -> Result<()> {
    let mut rows = Rows::new(["metric_id", "user_id", "key", "units", "created_at"]);
    for (metric, user, key, grant) in changed(entries, |account| &account.grants) {
        rows.push(row![metric, user, key, grant.units.to_string(), grant.created_at]);
    }
    rows.insert(transaction, "meter_grants", "").await
}

pub(super) async fn alarms(
    transaction: &DatabaseTransaction,
    entries: &[Entry<'_>],
    now: Micros,
    has_webhook: bool,
) -> Result<()> {
    let mut rows = Rows::new(["metric_id", "user_id", "id", "threshold", "used", "level", "triggered_at", "ordinal"]);
    let mut outbox = Rows::new(["id", "body", "created_at", "attempts", "due_at"]);
    for Entry { metric, user, account, .. } in entries {
        for (ordinal, Alarm { threshold, used, level }) in (0_i64..).zip(account.alarms.clone()) {
            let (id, used, level) = (format!("alarm_{}", uuid::Uuid::new_v4()), used.to_string(), level.to_string());
            rows.push(row![metric.id, *user, &id, &threshold, &used, &level, now, ordinal]);
            if has_webhook {
                let alarm = queries::alarm(metric, (id, (*user).to_owned(), threshold, used, level, now));
                outbox.push(row![&alarm.alarm_id, webhook::body(&alarm, now)?, now, 0_i64, now]);
            }
        }
    }
    rows.insert(transaction, "meter_alarms", "").await?;
    outbox.insert(transaction, "meter_outbox", "").await
}
