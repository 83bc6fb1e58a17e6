//! Listing the customers.

use std::sync::Arc;

use snug_api::cursor::{self, Counted};
use snug_api::list::Listing;
use snug_api::principal::Principal;
use snug_api::{Result, listing};
use snug_base::time::Micros;
use snug_proto::meter::{ListCustomersRequest, ListCustomersResponse};
use snug_sql::Scan;

use super::profiles::customer_message;
use super::search::{Found, Searched, search};
use crate::billing::Details;
use crate::engine::Engine;
use crate::store::off_thread;
use crate::store::pages::{self, PageStart};
use crate::store::tables::profiles::{self, ProfileRow, Selection};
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
    let found = match (listing.words(), package) {
        ([], None) => Some(unsearched(engine, &selection, &start, page.size, total).await?),
        (_, None) => by_words(engine, &listing, &start).await?,
        _ => None,
    };
    let Found { mut rows, total } = match found {
        Some(found) => found,
        None => {
            let scan = engine.scans.begin().await?;
            search(Customers { scan, selection, listing: &listing, packages: &packages, now }, page, start, total)
                .await?
        }
    };
    let next_cursor =
        cursor::next(&mut rows, page.size, |row| Counted { total: Some(total), last: Customers::user(row) })?;
    let customers =
        rows.into_iter().map(|row| Ok(customer_message(&row.profile(&packages)?, now))).collect::<Result<_>>()?;
    Ok(ListCustomersResponse { customers, total, page: page.number, page_size: page.size, next_cursor })
}

async fn unsearched(
    engine: &Engine,
    selection: &Selection,
    start: &PageStart<UserId>,
    size: i64,
    total: Option<i64>,
) -> Result<Found<ProfileRow>> {
    let mut scan = engine.scans.begin().await?;
    let rows = pages::scan(&mut scan, selection.page(start, size + 1).select()).await?;
    let total = match total {
        Some(total) => total,
        None => pages::scan(&mut scan, pages::counting(selection.rows())).await?.pop().unwrap_or(0),
    };
    Ok(Found { rows, total })
}

/// From this replica's directory. `None` if that cannot say.
async fn by_words(engine: &Engine, listing: &Listing, start: &PageStart<UserId>) -> Result<Option<Found<ProfileRow>>> {
    let Some(directory) = engine.directory.get(&engine.sql, &engine.scans, engine.clock.now()).await? else {
        return Ok(None);
    };
    let (searched, words) = (directory.clone(), listing.words().to_vec());
    let mut hits = off_thread(move || Ok(searched.search(&words))).await?;
    if listing.descending {
        hits.reverse();
    }
    let skipped = match start {
        PageStart::Offset(offset) => *offset as usize,
        PageStart::After(last) if listing.descending => hits.partition_point(|&hit| directory.id(hit) >= last.as_ref()),
        PageStart::After(last) => hits.partition_point(|&hit| directory.id(hit) <= last.as_ref()),
    };
    let page = hits.iter().skip(skipped).take(listing.page.size as usize + 1);
    let users: Vec<_> = page.map(|&hit| UserId::trusted(directory.id(hit))).collect();
    let rows: Option<Vec<_>> = profiles::rows(engine.sql.reader(), &users).await?.into_iter().collect();
    if rows.is_none() {
        engine.directory.forget().await;
    }
    Ok(rows.map(|rows| Found { rows, total: hits.len() as i64 }))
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
