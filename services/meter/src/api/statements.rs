//! Reading statements, and recording their payment.

use snug_api::cursor::{self, Counted};
use snug_api::list::Page;
use snug_api::principal::{Principal, Scope};
use snug_api::range::range;
use snug_api::{Audit, Code, Error, Result, text, zone};
use snug_proto::meter::{
    self as proto, GetStatementRequest, GetStatementResponse, ListStatementsRequest, ListStatementsResponse,
    UpdateStatementRequest, UpdateStatementResponse,
};

use super::access::whose;
use super::statement_lines::{payment_message, statement_message};
use crate::engine::Engine;
use crate::store::locks::{self, Timeout};
use crate::store::tables::statements::{self, Position, Selection};
use crate::values::calendar::Window;
use crate::values::month::Month;
use crate::values::statement::{Payment, PaymentStatus, Statement};

pub async fn list(
    engine: &Engine,
    caller: &Principal,
    request: ListStatementsRequest,
) -> Result<ListStatementsResponse> {
    let whose = whose(caller, request.user_id, request.all_users)?;
    let range = range(&request.from, &request.to, &zone::named(&request.timezone)?, 0)?;
    let status = |word: String| {
        let wrong = |_| Error::invalid(format!("payment must be open, paid, failed or void, not {word:?}"));
        serde_json::from_value(word.as_str().into()).map_err(wrong)
    };
    let selection = Selection {
        within: Window { start: range.start, end: range.end },
        months: Month::optional("month", &request.month)?.map(|month| month..=month),
        payment: Some(request.payment).filter(|word| !word.is_empty()).map(status).transpose()?,
        ..Selection::all_of(whose)
    };
    page(engine, &selection, &request.cursor, Page::new(None, request.page_size).size).await
}

pub(super) async fn page(
    engine: &Engine,
    selection: &Selection,
    cursor: &str,
    size: i64,
) -> Result<ListStatementsResponse> {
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
    let (Statement { user, id, .. }, payment) =
        (find(engine, caller, &request.id).await?, Payment { status, reference });
    // It is read again under the lock, so that the audit trail has what was replaced.
    let transaction = locks::begin(&engine.sql, Timeout::Usual).await?;
    locks::take(&transaction, [user.customer()].into()).await?;
    let statement = statements::find_of(&transaction, &user, &id).await?;
    let statement = statement.ok_or_else(|| Error::internal("a statement has gone"))?;
    if request.replaces.is_some_and(|read| read != payment_message(&statement.payment)) {
        return Err(Code::PreconditionFailed.because("the payment has changed since it was read; read it again"));
    }
    statements::set_payment(&transaction, &statement, &payment).await?;
    let [before, after] = [&statement.payment, &payment].map(|payment| Some(payment_message(payment)));
    let audit = Audit::new(caller, "meter payment", id).about(&user).change(before, after);
    transaction.audit(engine.clock.now(), audit).await?;
    transaction.commit().await?;
    Ok(UpdateStatementResponse { statement: Some(statement_message(&Statement { payment, ..statement })) })
}
