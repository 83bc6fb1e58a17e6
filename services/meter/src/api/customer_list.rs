//! Listing the customers.

use std::sync::Arc;

use snug_api::list::Listing;
use snug_api::principal::Principal;
use snug_api::{Result, listing};
use snug_base::time::Micros;
use snug_proto::meter::{ListCustomersRequest, ListCustomersResponse};
use snug_sql::Scan;

use super::cursor::{self, Counted};
use super::profiles::customer_message;
use super::search::{Found, Searched, search};
use crate::billing::Details;
use crate::engine::Engine;
use crate::store::pages::{self, PageStart};
use crate::store::tables::profiles::{ProfileRow, Selection};
use crate::values::names::UserId;
use crate::values::package::Packages;

pub async fn list(engine: &Engine, _: &Principal, request: ListCustomersRequest) -> Result<ListCustomersResponse> {
    let listing = listing!(request, &["id"])?;
    let page = listing.page;
    let (total, after) = cursor::read_counted(&request.cursor)?;
    let start = after.map_or(PageStart::Offset(page.offset()), PageStart::After);
    let (packages, now) = (engine.catalog.fresh().await?.packages.clone(), engine.clock.now());
    let package = (!request.package.is_empty()).then(|| packages.named(&request.package)).transpose()?;
    let selection =
        Selection { package: package.map(|it| it.key), descending: listing.descending, ..Selection::default() };
    let mut scan = engine.scans.begin().await?;
    let Found { mut rows, total } = if listing.words().is_empty() && package.is_none() {
        let rows = pages::scan(&mut scan, selection.page(&start, page.size + 1).select()).await?;
        match total {
            Some(total) => Found { rows, total },
            None => Found {
                rows,
                total: pages::scan(&mut scan, pages::counting(selection.rows())).await?.pop().unwrap_or(0),
            },
        }
    } else {
        search(Customers { scan, selection, listing: &listing, packages: &packages, now }, page, start, total).await?
    };
    let next_cursor =
        cursor::next(&mut rows, page.size, |row| Counted { total: Some(total), last: Customers::user(row) })?;
    let customers =
        rows.into_iter().map(|row| Ok(customer_message(&row.profile(&packages)?, now))).collect::<Result<_>>()?;
    Ok(ListCustomersResponse { customers, total, page: page.number, page_size: page.size, next_cursor })
}

struct Customers<'a> {
    scan: Scan,
    selection: Selection,
    listing: &'a Listing,
    packages: &'a Arc<Packages>,
    now: Micros,
}

impl Searched for Customers<'_> {
    type Row = ProfileRow;

    async fn read(&mut self, start: &PageStart<UserId>, limit: i64) -> Result<Vec<ProfileRow>> {
        pages::scan(&mut self.scan, self.selection.page(start, limit).select()).await
    }

    fn user(row: &ProfileRow) -> UserId {
        UserId::trusted(row.user_id.as_str())
    }

    fn matches(&self, row: &ProfileRow) -> Result<bool> {
        let Details { name, email, .. } = row.details()?;
        if !self.listing.matches(&format!("{} {} {}", row.user_id, name.unwrap_or_default(), email.unwrap_or_default()))
        {
            return Ok(false);
        }
        let Some(wanted) = self.selection.package else { return Ok(true) };
        let profile = row.clone().profile(self.packages)?;
        let held = profile.timeline().and_then(|timeline| timeline.held(profile.present(self.now)));
        Ok(held.is_some_and(|held| held.package.key == wanted))
    }
}
