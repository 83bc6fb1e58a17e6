//! Turns rows into a statement's parameters, and the table expression that reads them.

use std::collections::{BTreeMap, BTreeSet};

use sea_orm::sea_query::ArrayType;
use sea_orm::{Statement, Value};
use snug_sql::Connection;

use super::query::Row;

/// The statement for some of the rows.
pub struct Part {
    pub statement: Statement,
    /// Theirs among all.
    pub places: Vec<usize>,
}

struct Given {
    table: String,
    parameters: Vec<Value>,
}

/// One, unless there are no rows. On Citus there is one for each shard, in order, whose `$1` has its customers.
pub fn parts<R: Row>(on: &impl Connection, rows: Vec<R>, text: impl Fn(&str) -> String) -> Vec<Part> {
    let part = |Given { table, parameters }, places| Part {
        statement: Statement::from_sql_and_values(on.get_database_backend(), text(&table), parameters),
        places,
    };
    if rows.is_empty() {
        return Vec::new();
    }
    let Some(shards) = on.shards().filter(|_| R::COLUMNS[0] == "customer") else {
        let places = (0..rows.len()).collect();
        let rows = rows.into_iter().map(R::into_values);
        return vec![part(if on.is_postgres() { arrays::<R>(Vec::new(), rows) } else { json::<R>(rows) }, places)];
    };
    let mut by_shard = BTreeMap::<_, OnShard>::new();
    for (place, row) in rows.into_iter().enumerate() {
        let values: Vec<_> = row.into_values().collect();
        let customer = values[0].clone().unwrap();
        let on_shard = by_shard.entry(shards.of(customer)).or_default();
        on_shard.customers.insert(customer);
        on_shard.places.push(place);
        on_shard.rows.push(values);
    }
    let routed = |OnShard { customers, places, rows }| {
        part(arrays::<R>(vec![array(customers.into_iter().map(Value::from).collect())], rows.into_iter()), places)
    };
    by_shard.into_values().map(routed).collect()
}

#[derive(Default)]
struct OnShard {
    customers: BTreeSet<i64>,
    places: Vec<usize>,
    rows: Vec<Vec<Value>>,
}

fn array(values: Vec<Value>) -> Value {
    let kind = if matches!(values[0], Value::BigInt(_)) { ArrayType::BigInt } else { ArrayType::String };
    Value::Array(kind, Some(Box::new(values)))
}

/// An array for each column, after these parameters.
fn arrays<R: Row>(
    mut parameters: Vec<Value>,
    rows: impl ExactSizeIterator<Item = impl IntoIterator<Item = Value>>,
) -> Given {
    let mut columns: Vec<_> = R::COLUMNS.iter().map(|_| Vec::with_capacity(rows.len())).collect();
    for row in rows {
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    // Most columns have one value throughout, which is then sent once. The first is whole, and counts the rows.
    for column in columns.iter_mut().skip(1).filter(|column| column.iter().all(|value| *value == column[0])) {
        column.truncate(1);
    }
    let numbers: Vec<_> = (1..=columns.len()).map(|number| format!("${}", parameters.len() + number)).collect();
    let field = |(name, number)| format!("coalesce({name}, ({number})[1]) AS {name}");
    let fields: Vec<_> = R::COLUMNS.iter().zip(&numbers).map(field).collect();
    let table = format!(
        "(SELECT {}, place FROM unnest({}) WITH ORDINALITY AS sent ({}, place)) AS given",
        fields.join(", "),
        numbers.join(", "),
        R::columns()
    );
    parameters.extend(columns.into_iter().map(array));
    Given { table, parameters }
}

fn json<R: Row>(rows: impl Iterator<Item = impl Iterator<Item = Value>>) -> Given {
    let json = |value| match value {
        Value::BigInt(number) => serde_json::Value::from(number),
        Value::String(text) => text.into(),
        _ => serde_json::Value::Null,
    };
    let rows: serde_json::Value = rows.map(|row| row.map(json).collect::<serde_json::Value>()).collect();
    let fields: Vec<_> =
        R::COLUMNS.iter().enumerate().map(|(place, name)| format!("value ->> {place} AS {name}")).collect();
    let table = format!("(SELECT {}, list.key + 1 AS place FROM json_each($1) list) AS given", fields.join(", "));
    Given { table, parameters: vec![rows.to_string().into()] }
}
