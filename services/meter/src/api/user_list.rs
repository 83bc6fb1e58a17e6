//! Listing the users that have terms of their own.

use snug_api::list::Listing;
use snug_api::principal::Principal;
use snug_api::{Result, listing};
use snug_proto::meter::{ListUsersRequest, ListUsersResponse};
use snug_sql::Scan;

use super::convert::user_message;
use super::cursor::{self, Counted};
use crate::engine::Engine;
use crate::store::pages::PageStart;
use crate::store::tables::accounts;
use crate::values::names::{MetricId, UserId};
use crate::values::quota::AccountTerms;

const SEARCHED_AT_ONCE: i64 = 1000;

pub async fn list(engine: &Engine, _: &Principal, request: ListUsersRequest) -> Result<ListUsersResponse> {
    let listing = listing!(request, &["user_id"])?;
    let page = listing.page;
    let (total, after) = cursor::read_counted(&request.cursor)?;
    let start = after.map_or(PageStart::Offset(page.offset()), PageStart::After);
    let metric = engine.catalog.get(&request.metric).await?.id;
    let mut scan = engine.scans.begin().await?;
    let Found { mut users, total } = if request.q.trim().is_empty() && request.tier.is_empty() {
        let users = accounts::with_terms(&mut scan, metric, listing.descending, &start, page.size + 1).await?;
        match total {
            Some(total) => Found { users, total },
            None => Found { users, total: accounts::count_with_terms(&mut scan, metric).await? },
        }
    } else {
        Search { metric, listing: &listing, tier: &request.tier }.run(&mut scan, start, total).await?
    };
    let next_cursor =
        cursor::next(&mut users, page.size, |(user, _)| Counted { total: Some(total), last: user.clone() })?;
    let users = users.into_iter().map(|(user, terms)| user_message(&user, terms)).collect();
    Ok(ListUsersResponse { users, total, page: page.number, page_size: page.size, next_cursor })
}

struct Found {
    /// A page, and one more if there is one.
    users: Vec<(UserId, AccountTerms)>,
    total: i64,
}

/// SQLite folds only ASCII letters, so the matching is done here.
struct Search<'a> {
    metric: MetricId,
    listing: &'a Listing,
    tier: &'a str,
}

impl Search<'_> {
    /// If the total is known, it stops once the page is full.
    async fn run(&self, scan: &mut Scan, start: PageStart<UserId>, total: Option<i64>) -> Result<Found> {
        let skipped = start.offset();
        let mut start = if let PageStart::After(_) = start { start } else { PageStart::Offset(0) };
        let is_full = |users: &Vec<_>| users.len() as i64 > self.listing.page.size;
        let (mut users, mut matches) = (Vec::new(), 0);
        loop {
            let some =
                accounts::with_terms(scan, self.metric, self.listing.descending, &start, SEARCHED_AT_ONCE).await?;
            let last = some.get(SEARCHED_AT_ONCE as usize - 1).map(|(user, _)| user.clone());
            for found in some.into_iter().filter(|(user, terms)| self.matches(user, terms)) {
                matches += 1;
                if matches > skipped && !is_full(&users) {
                    users.push(found);
                }
            }
            match last {
                Some(last) if total.is_none() || !is_full(&users) => start = PageStart::After(last),
                _ => return Ok(Found { users, total: total.unwrap_or(matches) }),
            }
        }
    }

    fn matches(&self, user: &UserId, terms: &AccountTerms) -> bool {
        let tier = terms.tier.as_deref().unwrap_or_default();
        (self.tier.is_empty() || self.tier == tier) && self.listing.matches(&format!("{user} {tier}"))
    }
}
