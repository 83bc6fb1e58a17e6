//! Listing the users that have terms of their own.

use snug_api::cursor::{self, Counted};
use snug_api::list::Listing;
use snug_api::principal::Principal;
use snug_api::{Result, listing};
use snug_proto::meter::{ListUsersRequest, ListUsersResponse};
use snug_sql::Scan;

use super::convert::user_message;
use super::search::{Found, Searched, search};
use crate::engine::Engine;
use crate::store::pages::PageStart;
use crate::store::tables::accounts;
use crate::values::names::{MetricId, UserId};
use crate::values::quota::AccountTerms;

pub async fn list(engine: &Engine, _: &Principal, request: ListUsersRequest) -> Result<ListUsersResponse> {
    let listing = listing!(request, &["user_id"])?;
    let page = listing.page;
    let (total, after) = cursor::read_counted(&request.cursor)?;
    let start = after.map_or(PageStart::Offset(page.offset()), PageStart::After);
    let metric = engine.catalog.get(&request.metric).await?.id;
    let mut scan = engine.scans.begin().await?;
    let Found { rows: mut users, total } = if request.q.trim().is_empty() && request.tier.is_empty() {
        let rows = accounts::with_terms(&mut scan, metric, listing.descending, &start, page.size + 1).await?;
        match total {
            Some(total) => Found { rows, total },
            None => Found { rows, total: accounts::count_with_terms(&mut scan, metric).await? },
        }
    } else {
        search(Users { scan, metric, listing: &listing, tier: &request.tier }, page, start, total).await?
    };
    let next_cursor =
        cursor::next(&mut users, page.size, |(user, _)| Counted { total: Some(total), last: user.clone() })?;
    let users = users.into_iter().map(|(user, terms)| user_message(&user, terms)).collect();
    Ok(ListUsersResponse { users, total, page: page.number, page_size: page.size, next_cursor })
}

struct Users<'a> {
    scan: Scan,
    metric: MetricId,
    listing: &'a Listing,
    tier: &'a str,
}

impl Searched for Users<'_> {
    type Row = (UserId, AccountTerms);

    async fn read(&mut self, start: &PageStart<UserId>, limit: i64) -> Result<Vec<Self::Row>> {
        accounts::with_terms(&mut self.scan, self.metric, self.listing.descending, start, limit).await
    }

    fn user((user, _): &Self::Row) -> UserId {
        user.clone()
    }

    fn matches(&self, (user, terms): &Self::Row) -> Result<bool> {
        let tier = terms.tier.as_deref().unwrap_or_default();
        Ok((self.tier.is_empty() || self.tier == tier) && self.listing.matches(&format!("{user} {tier}")))
    }
}
