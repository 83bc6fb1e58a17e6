//! Sums of statements' lines, by kind and by how their payment stands.

use std::ops::AddAssign;

use crate::values::money::Money;
use crate::values::statement::{Line, LineKind, PaymentStatus};

/// Leaving `voided` aside, the sums by kind and those by payment come to the same.
#[derive(Clone, Copy, Default)]
pub struct Revenue {
    pub fees: Money,
    pub usage: Money,
    pub credit: Money,
    pub waivers: Money,
    pub other: Money,
    pub paid: Money,
    pub open: Money,
    pub failed: Money,
    pub voided: Money,
}

impl Revenue {
    pub fn add_line(&mut self, Line { kind, amount }: &Line, payment: PaymentStatus) {
        *match payment {
            PaymentStatus::Paid => &mut self.paid,
            PaymentStatus::Open => &mut self.open,
            PaymentStatus::Failed => &mut self.failed,
            PaymentStatus::Void => return self.voided += *amount,
        } += *amount;
        *match kind {
            LineKind::Fee { .. } => &mut self.fees,
            LineKind::Usage { .. } => &mut self.usage,
            LineKind::Credit { .. } => &mut self.credit,
            LineKind::Waiver => &mut self.waivers,
            LineKind::Minimum | LineKind::Charge { .. } | LineKind::Adjustment { .. } | LineKind::Balance => {
                &mut self.other
            }
        } += *amount;
    }

    pub fn total(&self) -> Money {
        self.paid + self.open + self.failed
    }
}

impl AddAssign for Revenue {
    fn add_assign(&mut self, more: Self) {
        self.fees += more.fees;
        self.usage += more.usage;
        self.credit += more.credit;
        self.waivers += more.waivers;
        self.other += more.other;
        self.paid += more.paid;
        self.open += more.open;
        self.failed += more.failed;
        self.voided += more.voided;
    }
}
