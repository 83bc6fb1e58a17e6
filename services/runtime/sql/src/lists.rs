//! Lists of rows. An order is some SQL expressions, which an index must have, and which leave no tie.

use sea_orm::sea_query::Expr;
use sea_orm::{Condition, EntityTrait, ExprTrait, Order, PaginatorTrait, QueryOrder, QuerySelect, Select};
use snug_api::Result;
use snug_api::list::Listing;

use crate::Pool;

/// More would narrow a search little further.
const MAX_FRAGMENTS: usize = 8;

/// Reads only the rows of one page, and counts all.
pub async fn page<E: EntityTrait<Model: Sync>>(
    pool: &Pool,
    rows: Select<E>,
    order: &[&'static str],
    listing: &Listing,
) -> Result<(Vec<E::Model>, i64)> {
    let total = rows.clone().count(pool).await?;
    let skipped = Ord::min(listing.page.offset() as u64, total);
    let page = sorted(rows, order, listing).offset(skipped).limit(listing.page.size as u64);
    Ok((page.all(pool).await?, total as i64))
}

pub fn sorted<E: EntityTrait>(rows: Select<E>, order: &[&'static str], listing: &Listing) -> Select<E> {
    let direction = if listing.descending { Order::Desc } else { Order::Asc };
    order.iter().fold(rows, |rows, &key| rows.order_by(Expr::cust(key), direction.clone()))
}

/// Rules out most rows in whose `text`, an SQL expression, one of the words does not occur. SQL folds only ASCII letters, so
/// it passes any other text. It looks only for letters and digits, which neither `LIKE` nor JSON escapes.
pub fn may_hold(text: &'static str, words: &[impl AsRef<str>]) -> Condition {
    let fragments = words.iter().flat_map(|word| word.as_ref().split(|letter: char| !letter.is_ascii_alphanumeric()));
    let holds = |fragment: &str| Expr::cust(format!("lower({text})")).like(format!("%{}%", fragment.to_lowercase()));
    let holds_all = fragments.take(MAX_FRAGMENTS).map(holds).fold(Condition::all(), Condition::add);
    Condition::any().add(holds_all).add(Expr::cust(format!("length({text}) <> octet_length({text})")))
}
