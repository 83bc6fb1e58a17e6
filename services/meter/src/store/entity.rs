//! Declares sea-orm entities, and has what their queries share. A table's file imports all of it.

pub use sea_orm::prelude::*;
use sea_orm::sea_query::{ExprTrait, IntoColumnRef};
pub use sea_orm::{Condition, Order, QueryOrder, QuerySelect, QueryTrait};
pub use snug_sql::{Connection, upsert};

use crate::values::names::{UserId, Whose};

/// As [`snug_sql::entity!`]. Its `Model` is also a `Row`, so a batch needs no other.
macro_rules! entity {
    ($table:tt key { $($key:ident: $Key:ident),+ } $($(#[$about:meta])* $column:ident: $Type:ident,)*) => {
        snug_sql::entity! { $table key { $($key: $Key),+ } $($(#[$about])* $column: $Type,)* }
        $crate::store::query::row!(impl Model { $($key)+ $($column)* });

        #[allow(dead_code, reason = "only raw statements need it")]
        pub const TABLE: &str = $table;
        #[allow(dead_code, reason = "only raw statements need it")]
        const KEY: &str = stringify!($($key),+);
    };
}
pub(super) use entity;

/// A partial index's condition. A query can use the index only if it repeats that as text, and not with a parameter.
pub fn in_index(condition: &'static str) -> Expr {
    Expr::cust(condition)
}

pub fn of_user(user: &UserId) -> Expr {
    Expr::col("customer").eq(i64::from(user.customer())).and(Expr::col("user_id").eq(user.as_ref()))
}

pub fn only(whose: &Whose) -> Condition {
    let user_id = || Expr::col("user_id");
    match whose {
        Whose::Everyone => Condition::all(),
        Whose::User(user) => of_user(user).into(),
        Whose::Team(user) => {
            // `0` follows `/`.
            let [own, first, end] = ["", "/", "0"].map(|more| format!("{user}{more}"));
            Condition::all()
                .add(Expr::col("customer").eq(i64::from(user.customer())))
                .add(user_id().gte(&own))
                .add(user_id().lt(end))
                .add(user_id().eq(&own).or(user_id().gte(first)))
        }
    }
}

/// The rows that follow these values, in the order of their columns.
pub fn follows(key: impl IntoIterator<Item = (impl IntoColumnRef, impl Into<Value>)>) -> Expr {
    let (columns, values): (Vec<_>, Vec<_>) =
        key.into_iter().map(|(column, value)| (Expr::col(column), Expr::val(value))).unzip();
    Expr::tuple(columns).gt(Expr::tuple(values))
}
