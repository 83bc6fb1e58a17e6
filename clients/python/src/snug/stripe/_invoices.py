"""Makes a statement's one invoice."""

from contextlib import suppress
from decimal import Decimal
from itertools import islice

from stripe import InvalidRequestError, Invoice, StripeClient, StripeError
from stripe.params import InvoiceCreateParams

from ..models import MeterStatement
from ._amounts import to_stripe
from ._claims import Claims
from ._errors import BridgeError
from ._lines import invoice_lines, title, total_of

# In an invoice's metadata.
STATEMENT = "snug_statement"
TOTAL = "snug_total"
LINES_PER_CALL = 50
STRAYS_AT_ONCE = 1000


def statement_of(invoice: Invoice) -> str | None:
    return getattr(invoice.metadata, STATEMENT, None)


def invoiced_total(invoice: Invoice) -> Decimal:
    """That of the statement which it was made from."""
    if (total := getattr(invoice.metadata, TOTAL, None)) is None:
        raise BridgeError(f"{invoice.id} has lost its metadata {TOTAL}")
    return Decimal(total)


class Invoices:
    def __init__(self, stripe: StripeClient, days_until_due: int | None) -> None:
        self._invoices = stripe.v1.invoices
        self._claims = Claims(stripe, "invoice")
        self._days_until_due = days_until_due

    def claimed(self, statement_id: str) -> str | None:
        claim = self._claims.get(statement_id)
        return claim.value if claim else None

    def claim(self, statement_id: str, statement: MeterStatement, customer: str) -> str:
        """Makes a draft, and gives the id of the one that counts."""
        draft = self._invoices.create(self._fields(statement_id, statement, customer))
        try:
            lines = invoice_lines(statement)
            for start in range(0, len(lines), LINES_PER_CALL):
                draft = self._invoices.add_lines(draft.id, {"lines": lines[start : start + LINES_PER_CALL]})
            _check_total(draft)
        except (StripeError, BridgeError):
            self._discard(draft.id)
            raise
        # If this fails, the draft may be claimed all the same, and must stay.
        winner = self._claims.make(statement_id, draft.id).value
        if winner != draft.id:
            self._discard(draft.id)
        return winner

    def finalized(self, statement_id: str, invoice_id: str) -> Invoice:
        try:
            invoice = self._invoices.retrieve(invoice_id)
        except InvalidRequestError as error:
            if error.code != "resource_missing":
                raise
            product = self._claims.name(statement_id)
            raise BridgeError(f"its draft was deleted. For a new one, delete the product {product}") from error
        if invoice.status != "draft":
            return invoice
        _check_total(invoice)
        try:
            invoice = self._invoices.finalize_invoice(invoice_id, {"auto_advance": True})
        except InvalidRequestError:
            if (invoice := self._invoices.retrieve(invoice_id)).status == "draft":
                raise
        return invoice

    def discard_strays(self) -> None:
        """Deletes the drafts of attempts that died, once another is claimed and they never can be."""
        drafts = self._invoices.list({"status": "draft", "limit": 100}).auto_paging_iter()
        # Not as they are listed, since a deleted invoice is no cursor.
        for stray in list(islice((draft.id for draft in drafts if self._is_stray(draft)), STRAYS_AT_ONCE)):
            self._discard(stray)

    def _is_stray(self, draft: Invoice) -> bool:
        # A person's revision of an invoice may have its metadata.
        if draft.from_invoice or not (statement_id := statement_of(draft)):
            return False
        return self.claimed(statement_id) not in (None, draft.id)

    def _fields(self, statement_id: str, statement: MeterStatement, customer: str) -> InvoiceCreateParams:
        fields = InvoiceCreateParams(
            customer=customer,
            currency=statement["currency"].lower(),
            description=title(statement),
            metadata={STATEMENT: statement_id, TOTAL: str(total_of(statement))},
            auto_advance=False,
            # Or else the customer's would change the total.
            discounts="",
            pending_invoice_items_behavior="exclude",
        )
        if self._days_until_due is not None:
            fields.update({"collection_method": "send_invoice", "days_until_due": self._days_until_due})
        return fields

    def _discard(self, draft_id: str) -> None:
        with suppress(StripeError):
            self._invoices.delete(draft_id)


def _check_total(draft: Invoice) -> None:
    if draft.total != (wanted := to_stripe(invoiced_total(draft), draft.currency)):
        raise BridgeError(f"the draft {draft.id} comes to {draft.total} rather than {wanted}, so it is not finalized")
