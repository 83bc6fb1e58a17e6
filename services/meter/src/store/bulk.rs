//! Passes any number of rows to one statement: as arrays on PostgreSQL, and as JSON on SQLite.
//!
//! So a statement's text does not depend on the number of rows, is prepared once, and meets no limit on parameters.

use sea_orm::sea_query::ArrayType;
use sea_orm::{ConnectionTrait, DbBackend, QueryResult, Statement, Value};
use snug_api::Result;

use super::query::Row;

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

/// `conflict` is an `ON CONFLICT` clause, or empty.
pub async fn insert<R: Row>(on: &impl ConnectionTrait, table: &str, rows: Vec<R>, conflict: &str) -> Result<()> {
    run(on, rows, |given| insertion::<R>(table, given, conflict)).await.map(drop)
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

/// Removes the rows that [`matching`] would find.
pub async fn delete<K: Row>(on: &impl ConnectionTrait, table: &str, keys: Vec<K>, condition: &str) -> Result<()> {
    run(on, keys, |given| deletion(on, table, given, condition, "")).await.map(drop)
}

/// The same for some of them, which it returns.
pub async fn take<K: Row, R: Row>(
    on: &impl ConnectionTrait,
    table: &str,
    keys: Vec<K>,
    condition: &str,
    limit: usize,
) -> Result<Vec<R>> {
    let limit = format!("LIMIT {limit}");
    let text = |given: &str| format!("{} RETURNING {}", deletion(on, table, given, condition, &limit), R::columns());
    run(on, keys, text).await?.iter().map(R::read).collect()
}

fn deletion(on: &impl ConnectionTrait, table: &str, given: &str, condition: &str, limit: &str) -> String {
    let rows = match on.get_database_backend() {
        // As an array, PostgreSQL goes straight to the rows.
        DbBackend::Postgres => format!(
            "ctid = ANY (ARRAY(SELECT stored.ctid FROM {given} \
             CROSS JOIN LATERAL (SELECT ctid FROM {table} stored WHERE {condition} OFFSET 0) stored {limit}))"
        ),
        _ => format!("rowid IN (SELECT stored.rowid FROM {given} CROSS JOIN {table} stored ON {condition} {limit})"),
    };
    format!("DELETE FROM {table} WHERE {rows}")
}

/// Finds the row of `table` that is equal to each key in all of the key's columns.
pub async fn find<K: Row, R: Row>(on: &impl ConnectionTrait, table: &str, keys: Vec<K>) -> Result<Vec<Found<R>>> {
    matching(on, table, keys, &equal::<K>()).await
}

/// The condition of [`find`].
pub fn equal<K: Row>() -> String {
    let equal: Vec<_> = K::COLUMNS.iter().map(|name| format!("stored.{name} = given.{name}")).collect();
    equal.join(" AND ")
}

/// Finds the rows of `table`, called `stored`, for which `condition` holds with each key, called `given`.
pub async fn matching<K: Row, R: Row>(
    on: &impl ConnectionTrait,
    table: &str,
    keys: Vec<K>,
    condition: &str,
) -> Result<Vec<Found<R>>> {
    let wanted: Vec<_> = R::COLUMNS.iter().map(|name| format!("stored.{name}")).collect();
    let wanted = wanted.join(", ");
    let join = join(on, table, "stored", condition);
    select(on, keys, |given| format!("SELECT {wanted}, given.place FROM {given} {join}")).await
}

/// Both forms probe the index once for each of `given`, whatever the planner believes of the table's size.
pub fn join(on: &impl ConnectionTrait, table: &str, name: &str, condition: &str) -> String {
    join_for(on.get_database_backend() == DbBackend::Postgres, table, name, condition)
}

pub fn join_for(is_postgres: bool, table: &str, name: &str, condition: &str) -> String {
    match is_postgres {
        true => format!("CROSS JOIN LATERAL (SELECT * FROM {table} {name} WHERE {condition} OFFSET 0) {name}"),
        false => format!("CROSS JOIN {table} {name} ON {condition}"),
    }
}

/// As [`run`], for a statement that selects the columns of `R`, and then `given.place`.
pub async fn select<K: Row, R: Row>(
    on: &impl ConnectionTrait,
    keys: Vec<K>,
    text: impl FnOnce(&str) -> String,
) -> Result<Vec<Found<R>>> {
    let read = |found: &QueryResult| {
        let place: i64 = found.try_get_by_index(R::COLUMNS.len())?;
        Ok(Found { place: place as usize - 1, row: R::read(found)? })
    };
    run(on, keys, text).await?.iter().map(read).collect()
}

/// Runs the statement that `text` makes of a table expression, or nothing if there are no rows.
///
/// The table is called `given`. It has the rows' columns, and `place`, which numbers them.
pub async fn run<R: Row>(
    on: &impl ConnectionTrait,
    rows: Vec<R>,
    text: impl FnOnce(&str) -> String,
) -> Result<Vec<QueryResult>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let backend = on.get_database_backend();
    let given = if backend == DbBackend::Postgres { Given::arrays(rows) } else { Given::json(rows) };
    Ok(on.query_all_raw(Statement::from_sql_and_values(backend, text(&given.table), given.parameters)).await?)
}

struct Given {
    table: String,
    parameters: Vec<Value>,
}

impl Given {
    fn arrays<R: Row>(rows: Vec<R>) -> Self {
        let mut columns: Vec<_> = R::COLUMNS.iter().map(|_| Vec::with_capacity(rows.len())).collect();
        for row in rows {
            columns.iter_mut().zip(row.into_values()).for_each(|(column, value)| column.push(value));
        }
        // Most columns have one value throughout, which is then sent once. The first is whole, and counts the rows.
        for column in columns.iter_mut().skip(1).filter(|column| column.iter().all(|value| *value == column[0])) {
            column.truncate(1);
        }
        let array = |column: Vec<Value>| {
            let kind = if matches!(column[0], Value::BigInt(_)) { ArrayType::BigInt } else { ArrayType::String };
            Value::Array(kind, Some(Box::new(column)))
        };
        let numbers: Vec<_> = (1..=columns.len()).map(|number| format!("${number}")).collect();
        let field = |(name, number)| format!("coalesce({name}, ({number})[1]) AS {name}");
        let fields: Vec<_> = R::COLUMNS.iter().zip(&numbers).map(field).collect();
        let table = format!(
            "(SELECT {}, place FROM unnest({}) WITH ORDINALITY AS sent ({}, place)) AS given",
            fields.join(", "),
            numbers.join(", "),
            R::columns()
        );
        Self { table, parameters: columns.into_iter().map(array).collect() }
    }

    fn json<R: Row>(rows: Vec<R>) -> Self {
        let json = |value| match value {
            Value::BigInt(number) => serde_json::Value::from(number),
            Value::String(text) => text.into(),
            _ => serde_json::Value::Null,
        };
        let rows: serde_json::Value =
            rows.into_iter().map(|row| row.into_values().map(json).collect::<serde_json::Value>()).collect();
        let fields: Vec<_> =
            R::COLUMNS.iter().enumerate().map(|(place, name)| format!("value ->> {place} AS {name}")).collect();
        let table = format!("(SELECT {}, list.key + 1 AS place FROM json_each($1) list) AS given", fields.join(", "));
        Self { table, parameters: vec![rows.to_string().into()] }
    }
}
