//! `AuditService`: reads the trail that every service writes.

use snug_api::list::Page;
use snug_api::principal::{self, Principal};
use snug_api::range::range;
use snug_api::{Reply, cursor, text, zone};
use snug_proto::audit::audit_service_server::AuditService;
use snug_proto::audit::{AuditEntry, ListAuditEntriesRequest, ListAuditEntriesResponse};
use snug_sql::Sql;
use snug_sql::audit::{self, Entry, Position, Selection};
use tonic::Request;

const MAX_FILTER_BYTES: usize = 1024;

pub struct Grpc(pub Sql);

#[tonic::async_trait]
impl AuditService for Grpc {
    async fn list_audit_entries(&self, request: Request<ListAuditEntriesRequest>) -> Reply<ListAuditEntriesResponse> {
        let (caller, request) = principal::open(request)?;
        let ListAuditEntriesRequest { from, to, timezone, what, id, who, user_id, page_size, cursor } = request;
        for (field, filter) in [("what", &what), ("id", &id), ("who", &who), ("user_id", &user_id)] {
            text::prose(field, filter, MAX_FILTER_BYTES)?;
        }
        let selection = Selection { range: range(&from, &to, &zone::named(&timezone)?, 0)?, who, what, id, user_id };
        let size = Page::new(None, page_size).size;
        let mut rows = audit::list(self.0.reader(), selection, cursor::read(&cursor)?, size as u64 + 1).await?;
        let next_cursor = cursor::next(&mut rows, size, |last| Position::from(last))?;
        let entries = rows.into_iter().map(|row| message(&caller, row)).collect();
        Ok(ListAuditEntriesResponse { entries, next_cursor }.into())
    }
}

fn message(caller: &Principal, row: Entry) -> AuditEntry {
    // Plans are private even from an admin.
    let is_visible = row.owner.is_none_or(|owner| owner == caller.owner);
    let [before, after] = if is_visible { [row.before, row.after] } else { Default::default() };
    let [key_id, user_id] = [row.key_id, row.user_id].map(|text| Some(text).filter(|text| !text.is_empty()));
    let at = snug_proto::timestamp(row.at);
    AuditEntry {
        at,
        who: row.who,
        key_id,
        what: row.what,
        id: row.id,
        before,
        after,
        user_id,
        abridged: row.is_abridged,
    }
}
