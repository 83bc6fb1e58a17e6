//! Finds a page of a list whose rows are matched here, and not in SQL. SQLite folds only ASCII letters.

use snug_api::Result;
use snug_api::list::Page;

use crate::store::pages::PageStart;
use crate::values::names::UserId;

const AT_ONCE: i64 = 1000;

pub struct Found<T> {
    /// A page, and one more if there is one.
    pub rows: Vec<T>,
    pub total: i64,
}

/// Rows in the order of their users.
pub trait Searched {
    type Row: Send;

    fn read(&mut self, start: &PageStart<UserId>, limit: i64) -> impl Future<Output = Result<Vec<Self::Row>>> + Send;
    fn user(row: &Self::Row) -> UserId;
    fn matches(&self, row: &Self::Row) -> Result<bool>;
}

/// If the total is known, it stops once the page is full.
pub async fn search<S: Searched>(
    mut list: S,
    page: Page,
    start: PageStart<UserId>,
    total: Option<i64>,
) -> Result<Found<S::Row>> {
    let skipped = start.offset();
    let mut start = if let PageStart::After(_) = start { start } else { PageStart::Offset(0) };
    let is_full = |rows: &Vec<_>| rows.len() as i64 > page.size;
    let (mut rows, mut matches) = (Vec::new(), 0);
    loop {
        let some = list.read(&start, AT_ONCE).await?;
        let last = some.get(AT_ONCE as usize - 1).map(S::user);
        for row in some {
            if list.matches(&row)? {
                matches += 1;
                rows.extend((matches > skipped && !is_full(&rows)).then_some(row));
            }
        }
        match last {
            Some(last) if total.is_none() || !is_full(&rows) => start = PageStart::After(last),
            _ => return Ok(Found { rows, total: total.unwrap_or(matches) }),
        }
    }
}
