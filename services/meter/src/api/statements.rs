//! Closing periods, and reading the statements that result.

use snug_api::list::Page;
use snug_api::principal::{Principal, Scope};
use snug_api::{Code, Error, Result, text, zone};
use snug_proto::meter::{
    self as proto, CloseStatementsRequest, CloseStatementsResponse, GetStatementRequest, GetStatementResponse,
    ListStatementsRequest, ListStatementsResponse, UpdateStatementRequest, UpdateStatementResponse,
};

use super::access::whose;
use super::cursor::{self, Counted};
use super::range::range;
use super::statement_lines::{payment_message, statement_message, unsaved_message};
use crate::billing::{Asked, Start};
use crate::engine::{Closing, Engine};
use crate::store::tables::periods;
use crate::store::tables::statements::{self, Position, Selection};
use crate::values::calendar::{Window, rfc3339};
use crate::values::names::Whose;
use crate::values::statement::{Payment, PaymentStatus, Statement};

const FIRST_PAGE: i64 = 100;
const MAX_SKIPPED: i64 = 10_000;

pub async fn close(
    engine: &Engine,
    admin: &Principal,
    request: CloseStatementsRequest,
) -> Result<CloseStatementsResponse> {
    let asked = asked(engine, &request)?;
    if request.user_id.is_empty() && !request.all_users {
        return Err(Error::invalid("give user_id or all_users"));
    }
    let whose = whose(admin, request.user_id, request.all_users)?;
    let mut previewed = Vec::new();
    let mut previewed_total = 0;
    let mut preview = |statements: Vec<Statement>| {
        previewed_total += statements.len() as i64;
        // A close reaches its payers in the order of a hash, which means nothing to a reader.
        previewed.extend(statements);
        previewed.sort_by(|a: &Statement, b| (&a.user, &a.currency).cmp(&(&b.user, &b.currency)));
        previewed.truncate(FIRST_PAGE as usize);
    };
    let zone = zone::named(&request.timezone)?;
    let closing =
        Closing { engine, zone: zone.iana_name().unwrap_or("UTC"), preview: request.dry_run.then_some(&mut preview) };
    let (period, skipped) = match &whose {
        Whose::User(user) => (closing.for_user(user, asked).await?, Vec::new()),
        _ => {
            let close = closing.for_all(asked).await?;
            (
                close.period,
                periods::in_the_way(engine.sql.reader(), close.period, close.start == Start::Omitted, MAX_SKIPPED)
                    .await?,
            )
        }
    };
    if !request.dry_run {
        let who = if let Whose::User(user) = &whose { user.as_ref() } else { "all users" };
        snug_api::audit(
            admin,
            "meter period",
            who,
            None,
            Some([period.start, period.end].map(|at| rfc3339(at).to_string())),
        );
    }

    let selection = Selection { whose, within: period, exactly: true };
    let ListStatementsResponse { mut statements, total, next_cursor } =
        page(engine, &selection, "", FIRST_PAGE).await?;
    statements.extend(previewed.iter().map(unsaved_message));
    statements.truncate(FIRST_PAGE as usize);
    Ok(CloseStatementsResponse { statements, total: total + previewed_total, skipped, next_cursor })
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
    let from = (!request.from.is_empty()).then_some(range.start);
    Ok(Asked { from, to: range.end, allows_gap: request.allow_gap || request.dry_run })
}

pub async fn list(
    engine: &Engine,
    caller: &Principal,
    request: ListStatementsRequest,
) -> Result<ListStatementsResponse> {
    let whose = whose(caller, request.user_id, request.all_users)?;
    let range = range(&request.from, &request.to, &zone::named(&request.timezone)?, 0)?;
    let selection = Selection { whose, within: Window { start: range.start, end: range.end }, exactly: false };
    page(engine, &selection, &request.cursor, Page::new(None, request.page_size).size).await
}

async fn page(engine: &Engine, selection: &Selection, cursor: &str, size: i64) -> Result<ListStatementsResponse> {
    let (total, after) = cursor::read_counted(cursor)?;
    let total = match total {
        Some(total) => total,
        None => statements::count(&engine.sql, selection).await?,
    };
    let mut found = statements::list(&engine.sql, selection, after, size + 1).await?;
    // A close's cursor goes on in the list, whose total can be another.
    let counted = Some(total).filter(|_| !selection.exactly);
    let next_cursor = cursor::next(&mut found, size, |last| Counted { total: counted, last: Position::from(last) })?;
    Ok(ListStatementsResponse { statements: found.iter().map(statement_message).collect(), total, next_cursor })
}

pub async fn get(engine: &Engine, caller: &Principal, request: GetStatementRequest) -> Result<GetStatementResponse> {
    Ok(GetStatementResponse { statement: Some(statement_message(&find(engine, caller, &request.id).await?)) })
}

async fn find(engine: &Engine, caller: &Principal, id: &str) -> Result<Statement> {
    text::name("id", id, text::MAX_KEY_BYTES)?;
    let is_visible = |statement: &Statement| statement.user.as_ref() == caller.id || caller.has(Scope::MeterDelegate);
    let found = statements::find(engine.sql.reader(), id).await?.filter(is_visible);
    found.ok_or_else(|| Code::NotFound.because(format!("you have no statement {id:?}")))
}

pub async fn update(
    engine: &Engine,
    caller: &Principal,
    request: UpdateStatementRequest,
) -> Result<UpdateStatementResponse> {
    let proto::Payment { status, reference } = request.payment.unwrap_or_default();
    text::optional_name("payment.reference", &reference, text::MAX_KEY_BYTES)?;
    let status = match text::optional_choice("payment.status", status)? {
        Some(proto::PaymentStatus::Open) => PaymentStatus::Open,
        Some(proto::PaymentStatus::Paid) => PaymentStatus::Paid,
        Some(proto::PaymentStatus::Failed) => PaymentStatus::Failed,
        Some(proto::PaymentStatus::Void) => PaymentStatus::Void,
        _ => return Err(Error::invalid("payment.status is required: open, paid, failed or void")),
    };
    let (statement, payment) = (find(engine, caller, &request.id).await?, Payment { status, reference });
    statements::set_payment(engine.sql.writer(), &statement, &payment).await?;
    let [before, after] = [&statement.payment, &payment].map(|payment| Some(payment_message(payment)));
    snug_api::audit(caller, "meter payment", &statement.id, before, after);
    Ok(UpdateStatementResponse { statement: Some(statement_message(&Statement { payment, ..statement })) })
}
