//! Statements, as their messages.

use snug_api::Result;
use snug_proto::meter::{self as proto, StatementLine};
use snug_proto::timestamp;

use super::announcement::webhook_body;
use super::offers::interval_message;
use crate::values::calendar::Window;
use crate::values::rate::Piece;
use crate::values::statement::{GrantPayment, Line, LineKind, Payment, PaymentStatus, Statement, TermPrice};

/// The body that the webhook is sent.
pub fn announce(statement: &Statement) -> Result<String> {
    webhook_body("meter.statement", statement.closed_at, &statement_message(statement))
}

pub fn unsaved_message(statement: &Statement) -> proto::Statement {
    proto::Statement { id: None, closed_at: None, number: None, ..statement_message(statement) }
}

pub fn statement_message(statement: &Statement) -> proto::Statement {
    let money = |amount| statement.currency.write(amount);
    let line = |Line { kind, amount }: &Line| StatementLine { amount: money(*amount), ..line_message(kind.clone()) };
    proto::Statement {
        id: Some(statement.id.clone()),
        user_id: statement.user.to_string(),
        from: timestamp(statement.period.start),
        to: timestamp(statement.period.end),
        currency: statement.currency.name().to_owned(),
        total: money(statement.total()),
        closed_at: timestamp(statement.closed_at),
        lines: statement.lines.iter().map(line).collect(),
        number: Some(statement.number.into()),
        timezone: statement.zone.clone(),
        payment: Some(payment_message(&statement.payment)),
        package: statement.package.clone().unwrap_or_default(),
    }
}

pub fn payment_message(Payment { status, reference }: &Payment) -> proto::Payment {
    let status = match status {
        PaymentStatus::Open => proto::PaymentStatus::Open,
        PaymentStatus::Paid => proto::PaymentStatus::Paid,
        PaymentStatus::Failed => proto::PaymentStatus::Failed,
        PaymentStatus::Void => proto::PaymentStatus::Void,
    };
    proto::Payment { status: status.into(), reference: reference.clone() }
}

fn line_message(kind: LineKind) -> StatementLine {
    use proto::LineKind as Kind;
    let of = |kind: Kind, metric| StatementLine { kind: kind.into(), metric, ..StatementLine::default() };
    let within = |Window { start, end }, line| StatementLine { from: timestamp(start), to: timestamp(end), ..line };
    match kind {
        LineKind::Usage { metric, when, units, rates } => {
            let rates = rates.into_iter().map(rate_message).collect();
            StatementLine { when: when.to_map(), units: units.into(), rates, ..of(Kind::Usage, Some(metric)) }
        }
        LineKind::Credit { metric, grants } => {
            StatementLine { grants: grants.into_iter().map(grant_message).collect(), ..of(Kind::Credit, Some(metric)) }
        }
        LineKind::Adjustment { metric, description, period, statement_id, units } => {
            let units = metric.as_ref().map(|_| units.into()).unwrap_or_default();
            within(period, StatementLine { units, description, statement_id, ..of(Kind::Adjustment, metric) })
        }
        LineKind::Charge { description, key, at } => {
            let (idempotency_key, date) = (key.to_string(), at.and_then(timestamp));
            StatementLine { description, idempotency_key, from: date, to: date, ..of(Kind::Charge, None) }
        }
        LineKind::Fee { package, seats, span, price } => {
            let term_price = price.map(|TermPrice { fee, seat_fee, interval }| proto::TermPrice {
                fee: fee.to_string(),
                seat_fee: seat_fee.to_string(),
                interval: interval_message(interval).into(),
            });
            within(span, StatementLine { package, seats: Some(seats.into()), term_price, ..of(Kind::Fee, None) })
        }
        LineKind::Minimum => of(Kind::Minimum, None),
        LineKind::Waiver => of(Kind::Waiver, None),
        LineKind::Balance => of(Kind::Balance, None),
    }
}

fn rate_message(piece @ Piece { units, per_unit, flat }: Piece) -> proto::LineRate {
    let (flat, amount) = (flat.map(String::from).unwrap_or_default(), piece.cost().to_string());
    proto::LineRate { units: units.into(), per_unit: per_unit.into(), flat, amount }
}

fn grant_message(GrantPayment { key, description, amount }: GrantPayment) -> proto::LineGrant {
    proto::LineGrant { idempotency_key: key.to_string(), description, amount: (-amount).to_string() }
}
