//! Fees. Each is for the rest of a term, from that term's start or from a change within it.

use snug_base::time::Micros;

use super::cycles::share;
use super::history::Phase;
use super::timeline::{Held, Timeline};
use crate::values::calendar::Window;
use crate::values::money::{Currency, Money};
use crate::values::statement::{Line, LineKind, TermPrice};

pub struct Fee {
    pub currency: Currency,
    pub package: String,
    pub seats: u32,
    pub span: Window,
    pub price: TermPrice,
    /// Rounded, and never 0.
    pub amount: Money,
}

impl Fee {
    pub fn line(self) -> Line {
        let Self { package, seats, span, price, amount, .. } = self;
        Line { kind: LineKind::Fee { package, seats, span, price: Some(price) }, amount }
    }
}

impl Timeline {
    /// Those that start within a range, oldest first.
    pub(super) fn fees(&self, range: Window) -> Vec<Fee> {
        let mut fees = Vec::new();
        for (span, phase) in self.phases(range) {
            let mut from = if span.start >= range.start { span.start } else { self.term(phase, range.start - 1).end };
            while from < span.end.min(range.end) {
                fees.extend(self.rest_of_term(phase, from));
                from = self.term(phase, from).end;
            }
        }
        fees
    }

    /// What has not been used, at a time, of the fee that holds then.
    pub(super) fn refund(&self, at: Micros) -> Option<Fee> {
        self.rest_of_term(self.phase(at)?, at).map(|fee| Fee { amount: -fee.amount, ..fee })
    }

    fn rest_of_term(&self, phase: &Phase, from: Micros) -> Option<Fee> {
        let Held { choice, package, offer } = self.of(phase.choice?);
        let term = self.term(phase, from);
        let span = Window { start: from, ..term };
        let amount = offer.currency.round(Money(share(offer.fee_for(choice.seats).0, span, term)));
        let (currency, package) = (offer.currency.clone(), package.id.clone());
        let price = TermPrice { fee: offer.fee, seat_fee: offer.seat_fee, interval: offer.interval };
        (amount != Money::ZERO).then_some(Fee { currency, package, seats: choice.seats, span, price, amount })
    }
}
