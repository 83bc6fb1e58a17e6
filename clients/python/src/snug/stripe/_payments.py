"""How an invoice's payment stands now. An event is never believed, since it can be late."""

import time

from stripe import Invoice, PaymentIntent, StripeClient

from ..models import MeterPayment, MeterPaymentStatus


def payment_of(stripe: StripeClient, invoice_id: str) -> MeterPayment:
    invoice = stripe.v1.invoices.retrieve(invoice_id)
    # A revision voids the invoice that it replaces.
    if isinstance(invoice.latest_revision, str):
        invoice = stripe.v1.invoices.retrieve(invoice.latest_revision)
    return {"status": _status(stripe, invoice), "reference": invoice.id}


def _status(stripe: StripeClient, invoice: Invoice) -> MeterPaymentStatus:
    match invoice.status:
        case "paid":
            return "paid"
        case "void":
            return "void"
        case "uncollectible":
            return "failed"
    # Whoever is sent an invoice has until its due date, whatever was declined before.
    is_late = invoice.due_date < time.time() if invoice.due_date else invoice.attempt_count > 0
    return "failed" if is_late and not _is_being_paid(stripe, invoice) else "open"


def _is_being_paid(stripe: StripeClient, invoice: Invoice) -> bool:
    """A bank debit takes days, in which its invoice is open and has had an attempt."""
    payments = stripe.v1.invoice_payments.list(
        {"invoice": invoice.id, "limit": 100, "expand": ["data.payment.payment_intent"]}
    )
    intents = (getattr(each.payment, "payment_intent", None) for each in payments.data)
    return any(isinstance(each, PaymentIntent) and each.status in ("processing", "succeeded") for each in intents)
