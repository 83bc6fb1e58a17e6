//! Passes any number of rows to one statement: as arrays on PostgreSQL, and as JSON on SQLite.
//!
//! So a statement's text does not depend on the number of rows, is prepared once, and meets no limit on parameters.

use sea_orm::sea_query::ArrayType;
use sea_orm::{ConnectionTrait, DbBackend, QueryResult, Statement, Value};
use snug_runtime::Result;

pub struct Rows<const N: usize> {
    names: [&'static str; N],
    columns: [Vec<Value>; N],
}

impl<const N: usize> Rows<N> {
    pub fn new(names: [&'static str; N]) -> Self {
        Self { names, columns: std::array::from_fn(|_| Vec::new()) }
    }

    /// Each value is an `i64` or a text. None may be null, which sea-orm cannot put in an array.
    pub fn push(&mut self, row: [Value; N]) {
        self.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }

    /// Inserts the rows. `conflict` is an `ON CONFLICT` clause, or empty.
    pub async fn insert(self, connection: &impl ConnectionTrait, table: &str, conflict: &str) -> Result<()> {
        let names = self.names.join(", ");
        // SQLite needs the `WHERE` to tell `ON CONFLICT` from a join's `ON`.
        self.run(connection, |rows| format!("INSERT INTO {table} ({names}) SELECT * FROM {rows} WHERE true {conflict}"))
            .await
            .map(drop)
    }

    /// Finds each row in `table`, by all of its columns but the first. Returns that first column, and then `wanted`.
    pub async fn find(self, connection: &impl ConnectionTrait, table: &str, wanted: &str) -> Result<Vec<QueryResult>> {
        let equal = self.names[1..]
            .iter()
            .map(|name| format!("stored.{name} = given.{name}"))
            .collect::<Vec<_>>()
            .join(" AND ");
        let wanted = wanted.split(", ").map(|name| format!("stored.{name}")).collect::<Vec<_>>().join(", ");
        // Both forms probe the index once for each row, whatever the planner believes of the table's size.
        let join = match connection.get_database_backend() {
            DbBackend::Postgres => format!("LATERAL (SELECT * FROM {table} stored WHERE {equal} LIMIT 1) stored"),
            _ => format!("{table} stored ON {equal}"),
        };
        let first = self.names[0];
        self.run(connection, |rows| format!("SELECT given.{first}, {wanted} FROM {rows} CROSS JOIN {join}")).await
    }

    /// Runs the statement that `sql` makes of a table expression called `given`. Without rows, it runs nothing.
    pub async fn run(
        self,
        connection: &impl ConnectionTrait,
        sql: impl FnOnce(&str) -> String,
    ) -> Result<Vec<QueryResult>> {
        if self.columns[0].is_empty() {
            return Ok(Vec::new());
        }
        let backend = connection.get_database_backend();
        let (rows, values) = if backend == DbBackend::Postgres { self.into_arrays() } else { self.into_json() };
        Ok(connection.query_all_raw(Statement::from_sql_and_values(backend, sql(&rows), values)).await?)
    }

    fn into_arrays(self) -> (String, Vec<Value>) {
        let parameters = (1..=N).map(|n| format!("${n}")).collect::<Vec<_>>().join(", ");
        let array = |column: Vec<Value>| {
            let kind = if matches!(column[0], Value::BigInt(_)) { ArrayType::BigInt } else { ArrayType::String };
            Value::Array(kind, Some(Box::new(column)))
        };
        (format!("unnest({parameters}) AS given ({})", self.names.join(", ")), self.columns.map(array).into())
    }

    fn into_json(self) -> (String, Vec<Value>) {
        let mut rows = vec![Vec::with_capacity(N); self.columns[0].len()];
        for column in self.columns {
            for (row, value) in rows.iter_mut().zip(column) {
                row.push(match value {
                    Value::BigInt(number) => serde_json::Value::from(number),
                    Value::String(text) => text.into(),
                    _ => serde_json::Value::Null,
                });
            }
        }
        let fields = self
            .names
            .iter()
            .enumerate()
            .map(|(n, name)| format!("value ->> {n} AS {name}"))
            .collect::<Vec<_>>()
            .join(", ");
        (
            format!("(SELECT {fields} FROM json_each($1)) AS given"),
            vec![serde_json::Value::from(rows).to_string().into()],
        )
    }
}

/// A row for [`Rows::push`].
macro_rules! row {
    ($($value:expr),* $(,)?) => {
        [$(sea_orm::Value::from($value)),*]
    };
}
pub(super) use row;
