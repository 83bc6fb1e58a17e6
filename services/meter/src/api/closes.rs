//! Closing periods.

use std::collections::BTreeMap;

use snug_api::principal::Principal;
use snug_api::range::range;
use snug_api::{Audit, Error, Result, cursor, text, zone};
use snug_proto::meter::{
    self as proto, CloseStatementsRequest, CloseStatementsResponse, ListClosesRequest, ListClosesResponse,
    ListStatementsResponse,
};
use snug_proto::timestamp;

use super::access::whose;
use super::statement_lines::unsaved_message;
use super::statements::page;
use crate::billing::{Asked, CloseForAll, Start};
use crate::engine::{Closing, Engine};
use crate::store::tables::statements::{self, Selection};
use crate::store::tables::{closes, periods};
use crate::values::money::{Currency, Money};
use crate::values::names::{UserId, Whose};
use crate::values::statement::Statement;

const PAGE: usize = 100;
const MAX_SKIPPED: i64 = 10_000;

/// The last statement that a dry run has shown of those that it would make, if any.
type Shown = Option<(UserId, Currency)>;

/// What is kept of the statements that a dry run would make.
#[derive(Default)]
struct Preview {
    after: Shown,
    /// The next page, and one more if there is one.
    statements: Vec<Statement>,
    count: i64,
    totals: BTreeMap<Currency, Money>,
}

impl Preview {
    fn add(&mut self, statements: Vec<Statement>) {
        self.count += statements.len() as i64;
        statements.iter().for_each(|statement| self.add_total(statement));
        self.statements.extend(statements.into_iter().filter(|statement| place(statement) > self.after));
        // A close reaches its payers in the order of a hash, which means nothing to a reader.
        self.statements.sort_by_key(place);
        self.statements.truncate(PAGE + 1);
    }

    fn add_total(&mut self, statement: &Statement) {
        *self.totals.entry(statement.currency.clone()).or_default() += statement.total();
    }
}

fn place(statement: &Statement) -> Shown {
    Some((statement.user.clone(), statement.currency.clone()))
}

pub async fn close(
    engine: &Engine,
    admin: &Principal,
    request: CloseStatementsRequest,
) -> Result<CloseStatementsResponse> {
    let asked = asked(engine, &request)?;
    let whose = whose(admin, request.user_id, request.all_users)?;
    let resumed: Option<Shown> = cursor::read(&request.preview_cursor)?;
    let mut preview = Preview { after: resumed.clone().flatten(), ..Preview::default() };
    let zone = zone::named(&request.timezone)?;
    let mut add = |statements| preview.add(statements);
    let closing = Closing {
        engine,
        zone: zone.iana_name().unwrap_or("UTC"),
        audit: match &whose {
            Whose::User(user) => Audit::new(admin, "meter period", user).about(user),
            _ => Audit::new(admin, "meter period", "all users"),
        },
        preview: request.dry_run.then_some(&mut add),
    };
    let (period, skipped) = match &whose {
        Whose::User(user) => (closing.for_user(user, asked).await?, Vec::new()),
        _ => {
            let CloseForAll { period, start, .. } = closing.for_all(asked).await?;
            (period, periods::in_the_way(engine.sql.reader(), period, start == Start::Omitted, MAX_SKIPPED).await?)
        }
    };

    // Those that are closed already come first.
    let selection = Selection { within: period, exactly: true, ..Selection::all_of(whose) };
    let ListStatementsResponse { mut statements, total, next_cursor } =
        page(engine, &selection, "", PAGE as i64).await?;
    if request.dry_run {
        statements::visit(&engine.sql, &selection, |statement| preview.add_total(&statement)).await?;
    }
    statements.retain(|_| resumed.is_none());
    let (shown, later) = preview.statements.split_at(preview.statements.len().min(PAGE - statements.len()));
    statements.extend(shown.iter().map(unsaved_message));
    let preview_cursor = later.first().map(|_| cursor::write(&shown.last().and_then(place))).transpose()?;
    let sum = |(currency, total): (Currency, Money)| proto::CurrencyTotal {
        total: currency.write(total),
        currency: currency.name().into(),
    };
    let (total, totals) = (total + preview.count, preview.totals.into_iter().map(sum).collect());
    Ok(CloseStatementsResponse { statements, total, skipped, next_cursor, totals, preview_cursor })
}

fn asked(engine: &Engine, request: &CloseStatementsRequest) -> Result<Asked> {
    text::name("to", &request.to, usize::MAX)?;
    let range = range(&request.from, &request.to, &zone::named(&request.timezone)?, 0)?;
    if range.is_empty() || range.start < 0 {
        return Err(Error::invalid("from must be before to, and not before 1970"));
    }
    if range.end > engine.clock.now() {
        return Err(Error::invalid("to is ahead of now, and only a period that has ended can be closed"));
    }
    if request.user_id.is_empty() && !request.all_users {
        return Err(Error::invalid("give user_id or all_users"));
    }
    if !request.preview_cursor.is_empty() && !request.dry_run {
        return Err(Error::invalid("preview_cursor needs dry_run"));
    }
    let from = (!request.from.is_empty()).then_some(range.start);
    Ok(Asked { from, to: range.end, allows_gap: request.allow_gap || request.dry_run })
}

pub async fn list(engine: &Engine, _: &Principal, _: ListClosesRequest) -> Result<ListClosesResponse> {
    let message = |CloseForAll { period, start, zone, reached }| proto::Close {
        from: timestamp(period.start).filter(|_| start != Start::Omitted),
        to: timestamp(period.end),
        timezone: zone,
        finished: reached.is_none(),
    };
    let closes = closes::all(engine.sql.reader()).await?;
    Ok(ListClosesResponse { closes: closes.into_iter().rev().take(PAGE).map(message).collect() })
}
