//! Passes any number of rows to one statement: as arrays on PostgreSQL, and as JSON on SQLite.
//!
//! So a statement's text does not depend on the number of rows, is prepared once, and meets no limit on parameters.
//!
//! On Citus there is a statement for each shard, which names its customers beside each table. It then goes whole to one
//! worker, and so can have any SQL.

use sea_orm::QueryResult;
use snug_api::Result;
use snug_sql::Connection;

use super::given::{self, Part};
use super::query::Row;
use crate::values::invariant::assert;

/// A row that [`find`] found.
pub struct Found<R> {
    /// The place of what it was found by.
    pub place: usize,
    pub row: R,
}

/// What each of `count` keys found.
pub fn by_place<R, T>(count: usize, found: Vec<Found<R>>, read: impl Fn(R) -> Result<T>) -> Result<Vec<Vec<T>>> {
    let mut all: Vec<_> = (0..count).map(|_| Vec::new()).collect();
    for Found { place, row } in found {
        all[place].push(read(row)?);
    }
    Ok(all)
}

/// Their customers are locked. `conflict` is empty, or an `ON CONFLICT` clause that updates.
pub async fn insert<R: Row>(on: &impl Connection, table: &str, rows: Vec<R>, conflict: &str) -> Result<()> {
    let count = rows.len() as u64;
    assert(write(on, table, rows, conflict).await? == count, "every row is written")
}

/// Leaves out those whose keys are taken.
pub async fn insert_missing<R: Row>(on: &impl Connection, table: &str, rows: Vec<R>) -> Result<()> {
    write(on, table, rows, "ON CONFLICT DO NOTHING").await.map(drop)
}

async fn write<R: Row>(on: &impl Connection, table: &str, rows: Vec<R>, conflict: &str) -> Result<u64> {
    let text = |given: &str| match on.shards() {
        // Unless the customer comes from a table, Citus copies the rows, and commits in two phases.
        Some(_) => format!(
            "INSERT INTO {table} ({}) SELECT locked.customer, {} FROM {given} \
             JOIN meter_customers locked ON locked.customer = given.customer AND locked.customer = ANY ($1) {conflict}",
            R::columns(),
            R::COLUMNS[1..].join(", ")
        ),
        None => insertion::<R>(table, given, conflict),
    };
    let mut written = 0;
    for Part { statement, .. } in given::parts(on, rows, text) {
        written += on.execute_raw(statement).await?.rows_affected();
    }
    Ok(written)
}

pub fn insertion<R: Row>(table: &str, given: &str, conflict: &str) -> String {
    let columns = R::columns();
    // SQLite needs the `WHERE` to tell `ON CONFLICT` from a join's `ON`.
    format!("INSERT INTO {table} ({columns}) SELECT {columns} FROM {given} WHERE true {conflict}")
}

/// An `ON CONFLICT` clause for a key, which takes some columns from the new row.
pub fn replacing(key: &str, columns: &[&str]) -> String {
    let taken: Vec<_> = columns.iter().map(|name| format!("{name} = excluded.{name}")).collect();
    format!("ON CONFLICT ({key}) DO UPDATE SET {}", taken.join(", "))
}

/// Sets columns in the rows that [`matching`] would find, and returns those rows. One that changes meanwhile is left out.
pub async fn update<K: Row, R: Row>(
    on: &impl Connection,
    table: &str,
    keys: Vec<K>,
    condition: &str,
    set: &str,
) -> Result<Vec<R>> {
    let returned = columns_of::<R>(table);
    let text = |given: &str| match on.is_postgres() {
        true => format!(
            "UPDATE {table} SET {set} FROM {given} {} WHERE {table}.ctid = stored.place {} RETURNING {returned}",
            places(on, table, condition, ""),
            routed(on, table)
        ),
        // Without the `LIMIT`, SQLite would merge the two, and scan the table.
        false => format!(
            "UPDATE {table} SET {set} FROM (SELECT given.*, stored.rowid AS found FROM {given} \
             CROSS JOIN {table} stored ON {condition} LIMIT -1) AS given WHERE {table}.rowid = given.found RETURNING {returned}"
        ),
    };
    run(on, keys, text).await?.iter().map(R::read).collect()
}

/// Removes the rows that [`matching`] would find.
pub async fn delete<K: Row>(on: &impl Connection, table: &str, keys: Vec<K>, condition: &str) -> Result<()> {
    run(on, keys, |given| deletion(on, table, given, condition, None)).await.map(drop)
}

/// The same for some of them, which it returns. If they are fewer than `limit`, none is left.
pub async fn take<K: Row, R: Row>(
    on: &impl Connection,
    table: &str,
    keys: Vec<K>,
    condition: &str,
    limit: usize,
) -> Result<Vec<R>> {
    let text =
        |given: &str| format!("{} RETURNING {}", deletion(on, table, given, condition, Some(limit)), R::columns());
    let mut taken = Vec::new();
    for Part { statement, .. } in given::parts(on, keys, text) {
        if taken.len() < limit {
            taken.extend(on.query_all_raw(statement).await?);
        }
    }
    taken.iter().map(R::read).collect()
}

fn deletion(on: &impl Connection, table: &str, given: &str, condition: &str, limit: Option<usize>) -> String {
    // With the lock, a row that retention deletes meanwhile does not count toward the limit.
    let (lock, limit) = limit.map_or(("", String::new()), |limit| ("FOR UPDATE", format!("LIMIT {limit}")));
    let rows = match on.is_postgres() {
        // As an array, PostgreSQL goes straight to the rows.
        true => format!(
            "ctid = ANY (ARRAY(SELECT stored.place FROM {given} {} {limit})) {}",
            places(on, table, condition, lock),
            routed(on, table)
        ),
        false => {
            format!("rowid IN (SELECT stored.rowid FROM {given} CROSS JOIN {table} stored ON {condition} {limit})")
        }
    };
    format!("DELETE FROM {table} WHERE {rows}")
}

/// For PostgreSQL, a join that gives each row's `ctid` as `stored.place`, from one probe for each of `given`.
fn places(on: &impl Connection, table: &str, condition: &str, lock: &str) -> String {
    let routed = routed(on, "stored");
    format!(
        "CROSS JOIN LATERAL (SELECT ctid AS place FROM {table} stored WHERE {condition} {routed} OFFSET 0 {lock}) stored"
    )
}

/// Finds the row of `table` that is equal to each key in all of the key's columns.
pub async fn find<K: Row, R: Row>(on: &impl Connection, table: &str, keys: Vec<K>) -> Result<Vec<Found<R>>> {
    matching(on, table, keys, &equal::<K>()).await
}

/// The condition of [`find`].
pub fn equal<K: Row>() -> String {
    let equal: Vec<_> = K::COLUMNS.iter().map(|name| format!("stored.{name} = given.{name}")).collect();
    equal.join(" AND ")
}

/// Finds the rows of `table`, called `stored`, for which `condition` holds with each key, called `given`.
pub async fn matching<K: Row, R: Row>(
    on: &impl Connection,
    table: &str,
    keys: Vec<K>,
    condition: &str,
) -> Result<Vec<Found<R>>> {
    let (wanted, join) = (columns_of::<R>("stored"), join(on, table, "stored", condition));
    select(on, keys, |given| format!("SELECT {wanted}, given.place FROM {given} {join}")).await
}

fn columns_of<R: Row>(name: &str) -> String {
    R::COLUMNS.iter().map(|column| format!("{name}.{column}")).collect::<Vec<_>>().join(", ")
}

/// Both forms probe the index once for each of `given`, whatever the planner believes of the table's size.
pub fn join(on: &impl Connection, table: &str, name: &str, condition: &str) -> String {
    join_for(on.is_postgres(), table, name, &format!("{condition} {}", routed(on, name)))
}

pub fn join_for(is_postgres: bool, table: &str, name: &str, condition: &str) -> String {
    match is_postgres {
        true => format!("CROSS JOIN LATERAL (SELECT * FROM {table} {name} WHERE {condition} OFFSET 0) {name}"),
        false => format!("CROSS JOIN {table} {name} ON {condition}"),
    }
}

/// A condition to put after others, for each table of a statement. It tells Citus the shard.
pub fn routed(on: &impl Connection, name: &str) -> String {
    // The `OR` keeps it out of the index, where each probe would go through the whole list.
    let condition = |_| format!("AND ({name}.customer = ANY ($1) OR {name}.customer = ($1)[1])");
    on.shards().map(condition).unwrap_or_default()
}

/// As [`run`], for a statement that selects the columns of `R`, and then `given.place`.
pub async fn select<K: Row, R: Row>(
    on: &impl Connection,
    keys: Vec<K>,
    text: impl Fn(&str) -> String,
) -> Result<Vec<Found<R>>> {
    let mut all = Vec::new();
    for Part { statement, places } in given::parts(on, keys, text) {
        for found in on.query_all_raw(statement).await? {
            let number: i64 = found.try_get_by_index(R::COLUMNS.len())?;
            all.push(Found { place: places[number as usize - 1], row: R::read(&found)? });
        }
    }
    Ok(all)
}

/// Runs the statement that `text` makes of a table expression, or nothing if there are no rows.
///
/// The table is called `given`. It has the rows' columns, and `place`, which numbers them.
pub async fn run<R: Row>(
    on: &impl Connection,
    rows: Vec<R>,
    text: impl Fn(&str) -> String,
) -> Result<Vec<QueryResult>> {
    let mut all = Vec::new();
    for Part { statement, .. } in given::parts(on, rows, text) {
        all.extend(on.query_all_raw(statement).await?);
    }
    Ok(all)
}
