"""Brings a statement up to date with Stripe. Any step can be cut short, repeated, or run by several at once."""

import logging
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from http import HTTPStatus

from stripe import Invoice, StripeClient

from .._errors import ApiError
from ..api import Api
from ..models import MeterPayment, MeterStatement
from . import _pages, _suspension
from ._amounts import is_money
from ._customers import Customers
from ._errors import EXPECTED, BridgeError
from ._invoices import Invoices, invoiced_total
from ._lines import total_of
from ._payments import payment_of
from ._profiles import MAX_ROUNDS, customer_of

LOCKS = 64

log = logging.getLogger("snug.stripe")


@dataclass(frozen=True)
class Policy:
    # Periods that ended before it were collected in some other way.
    since: datetime
    suspend: bool = False
    # With none, Stripe charges the customer's payment method.
    days_until_due: int | None = None


class Bridge:
    def __init__(self, snug: Api, stripe: StripeClient, policy: Policy) -> None:
        self._snug = snug
        self._stripe = stripe
        self._policy = policy
        self._customers = Customers(snug, stripe)
        self._invoices = Invoices(stripe, policy.days_until_due)
        # They only save this process from making drafts that would lose.
        self._locks = [threading.Lock() for _ in range(LOCKS)]

    def sync(self, statement_id: str) -> None:
        try:
            statement = self._snug.get_statement(statement_id)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            log.warning("%r is not in Snug, as after a restore", statement_id)
            return
        customer = customer_of(statement["user_id"])
        with self._locks[hash(customer) % LOCKS]:
            if _is_unsettled(statement) and (invoice_id := self._invoice_id(statement_id, statement)):
                if not _payment(statement).get("reference"):
                    self._charge_difference(statement, self._invoices.finalized(statement_id, invoice_id))
                self._copy_payment(statement_id, invoice_id)
            if self._policy.suspend:
                _suspension.review(self._snug, customer)

    def catch_up(self) -> int:
        """Does what missed webhooks would have done, and gives the number of failures. One does not stop the rest."""
        failures = 0
        for subject, step in self._steps():
            try:
                step()
            except Exception as error:
                log_failure(subject, error)
                failures += 1
        return failures

    def _steps(self) -> Iterator[tuple[str, Callable[[], None]]]:
        for statement in _pages.statements(self._snug):
            if _time(statement["closed_at"]) < self._policy.since:
                break
            if _is_unsettled(statement) and (statement_id := statement["id"]):
                yield statement_id, partial(self.sync, statement_id)
        if self._policy.suspend:
            # The last statement may have been paid by an attempt that died before it resumed the customer.
            for profile in filter(_suspension.is_marked, _pages.customers(self._snug)):
                yield profile["id"], partial(_suspension.review, self._snug, profile["id"])
        yield "stray drafts", self._invoices.discard_strays

    def _invoice_id(self, statement_id: str, statement: MeterStatement) -> str | None:
        if claimed := self._invoices.claimed(statement_id):
            return claimed
        payment = _payment(statement)
        if payment["status"] != "open" or payment.get("reference") or _time(statement["to"]) < self._policy.since:
            return None
        customer = self._customers.in_stripe(customer_of(statement["user_id"]))
        return self._invoices.claim(statement_id, statement, customer)

    def _charge_difference(self, statement: MeterStatement, invoice: Invoice) -> None:
        """After a restore, a period can close with another total. Later statements take that one as billed."""
        if not (difference := total_of(statement) - invoiced_total(invoice)):
            return
        log.warning("%r differs from %s by %s, which goes on the next", statement["id"], invoice.id, difference)
        self._snug.create_charge(
            {
                "user_id": statement["user_id"],
                "amount": difference,
                "currency": statement["currency"],
                "description": f"Correction to invoice {invoice.number}",
                "idempotency_key": f"stripe-{invoice.id}",
            }
        )

    def _copy_payment(self, statement_id: str, invoice_id: str) -> None:
        """Reads again after each write, which may have replaced a newer one from another bridge."""
        for _ in range(MAX_ROUNDS):
            statement = self._snug.get_statement(statement_id)
            if not _is_unsettled(statement):
                return
            # A person may have named another invoice in its place.
            payment = payment_of(self._stripe, _payment(statement).get("reference") or invoice_id)
            if payment == _payment(statement):
                return
            self._snug.update_statement(statement_id, {"payment": payment})
            log.info("%r is %s, as %s", statement_id, payment["status"], payment["reference"])
        raise BridgeError("its payment keeps changing")


def log_failure(subject: str, error: Exception) -> None:
    log.error("%r failed, and will be tried again: %r", subject, error, exc_info=not isinstance(error, EXPECTED))


def _is_unsettled(statement: MeterStatement) -> bool:
    """Whether it may still be for Stripe to collect."""
    payment = _payment(statement)
    is_elsewhere = not (payment.get("reference") or "in_").startswith("in_")
    return payment["status"] in ("open", "failed") and not is_elsewhere and is_money(statement["currency"])


def _payment(statement: MeterStatement) -> MeterPayment:
    return statement["payment"] or {"status": "open"}


def _time(text: str | None) -> datetime:
    return datetime.fromisoformat(text or "")
