//! Named rows, and the statements that read them.

use sea_orm::{QueryResult, Statement, TryGetableMany, Value};
use snug_api::{Error, Result};
use snug_sql::{Connection, Scan};

use crate::values::names::Whose;

/// A row of a result: a [`Row`], one value or a tuple.
pub trait Read: Sized {
    fn read(found: &QueryResult) -> Result<Self>;
}

impl<T: TryGetableMany> Read for T {
    fn read(found: &QueryResult) -> Result<Self> {
        Ok(found.try_get_many_by_index()?)
    }
}

/// A struct whose fields are columns, in order. [`row!`] declares one, and so does `entity!`.
pub trait Row: Read + Send {
    const COLUMNS: &[&str];

    fn into_values(self) -> impl Iterator<Item = Value>;

    /// For a select list.
    fn columns() -> String {
        Self::COLUMNS.join(", ")
    }
}

/// Each field is an `i64` or a `String`. None can be null, which sea-orm cannot put in an array.
macro_rules! row {
    ($(#[$doc:meta])* $visibility:vis struct $Name:ident { $($(#[$about:meta])* $column:ident: $Type:ty),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone)]
        $visibility struct $Name {
            $($(#[$about])* pub $column: $Type,)*
        }

        $crate::store::query::row!(impl $Name { $($column)* });
    };
    (impl $Name:ident { $($column:ident)* }) => {
        impl $crate::store::query::Read for $Name {
            fn read(found: &sea_orm::QueryResult) -> snug_api::Result<Self> {
                let mut places = 0_usize..;
                Ok(Self { $($column: found.try_get_by_index(places.next().unwrap_or_default())?,)* })
            }
        }

        impl $crate::store::query::Row for $Name {
            const COLUMNS: &[&str] = &[$(stringify!($column)),*];

            fn into_values(self) -> impl Iterator<Item = sea_orm::Value> {
                [$(self.$column.into()),*].into_iter()
            }
        }
    };
}
pub(super) use row;

row! {
    /// A value that is stored whole, as JSON.
    pub struct Fields { fields: String }
}

impl Fields {
    pub fn parse<T: serde::de::DeserializeOwned>(self) -> Result<T> {
        from_json(&self.fields)
    }
}

/// A statement's parameters, as its text is put together.
#[derive(Clone, Default)]
pub struct Parameters(pub Vec<Value>);

impl<const N: usize> From<[Value; N]> for Parameters {
    fn from(values: [Value; N]) -> Self {
        Self(values.into())
    }
}

impl Parameters {
    /// Returns what stands for the value in the text.
    pub fn add(&mut self, value: impl Into<Value>) -> String {
        self.0.push(value.into());
        format!("${}", self.0.len())
    }

    /// A condition to put after others.
    pub fn only(&mut self, whose: &Whose) -> String {
        let (Whose::User(user) | Whose::Team(user)) = whose else { return String::new() };
        let [customer, own] = [self.add(i64::from(user.customer())), self.add(user.as_ref())];
        if let Whose::User(_) = whose {
            return format!("AND customer = {customer} AND user_id = {own}");
        }
        // `0` follows `/`.
        let [first, end] = ["/", "0"].map(|more| self.add(format!("{user}{more}")));
        format!(
            "AND customer = {customer} AND user_id >= {own} AND user_id < {end} AND (user_id = {own} OR user_id >= {first})"
        )
    }

    /// A condition to put after others, where those imply the customer. Citus needs it named, to ask only its worker.
    pub fn routed(&mut self, is_distributed: bool, whose: &Whose) -> String {
        match whose {
            Whose::User(user) | Whose::Team(user) if is_distributed => {
                format!("AND customer = {}", self.add(i64::from(user.customer())))
            }
            _ => String::new(),
        }
    }

    fn statement(self, connection: &impl Connection, text: &str) -> Statement {
        Statement::from_sql_and_values(connection.get_database_backend(), text, self.0)
    }
}

pub async fn all<R: Read>(on: &impl Connection, text: &str, parameters: impl Into<Parameters>) -> Result<Vec<R>> {
    on.query_all_raw(parameters.into().statement(on, text)).await?.iter().map(R::read).collect()
}

pub async fn first<R: Read>(on: &impl Connection, text: &str, parameters: impl Into<Parameters>) -> Result<Option<R>> {
    on.query_one_raw(parameters.into().statement(on, text)).await?.as_ref().map(R::read).transpose()
}

pub async fn exists(on: &impl Connection, from: &str, parameters: impl Into<Parameters>) -> Result<bool> {
    Ok(count(on, &format!("FROM (SELECT 1 {from} LIMIT 1) found"), parameters).await? > 0)
}

pub async fn count(on: &impl Connection, from: &str, parameters: impl Into<Parameters>) -> Result<i64> {
    Ok(first(on, &format!("SELECT count(*) {from}"), parameters).await?.unwrap_or(0))
}

/// Visits a result row by row, so that its size does not matter.
pub async fn each<R: Read>(
    scan: &mut Scan,
    text: String,
    parameters: impl Into<Parameters>,
    mut visit: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    scan.each(text, parameters.into().0, |found| visit(R::read(&found)?)).await
}

pub fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(Error::internal)
}

pub fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

/// For a column that is empty in most rows.
pub fn from_json_or_empty<T: serde::de::DeserializeOwned + Default>(text: &str) -> Result<T> {
    if text.is_empty() { Ok(T::default()) } else { from_json(text) }
}

pub fn to_json_or_empty<T: serde::Serialize + Default + PartialEq>(value: &T) -> Result<String> {
    if *value == T::default() { Ok(String::new()) } else { to_json(value) }
}

/// For work that can take long enough to hold up other requests.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
