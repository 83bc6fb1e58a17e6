"""Finds or makes the one customer in Stripe for each in Snug."""

from contextlib import suppress
from http import HTTPStatus

from stripe import APIError, IdempotencyError, InvalidRequestError, StripeClient
from stripe.params import CustomerCreateParams

from ..api import Api
from ..models import MeterCustomer
from . import _profiles
from ._claims import Claims
from ._errors import BridgeError

# In Snug's metadata, the id in Stripe.
LINK = "stripe_customer"
# In Stripe's, on those that the bridge made.
MADE_FOR = "snug_made_for"
SHARED_KEYS = 5


class Customers:
    def __init__(self, snug: Api, stripe: StripeClient) -> None:
        self._snug = snug
        self._customers = stripe.v1.customers
        self._claims = Claims(stripe, "customer")
        self._signups = Claims(stripe, "signup")

    def in_stripe(self, customer: str) -> str:
        profile = _profiles.read(self._snug, customer) or MeterCustomer(metadata={})
        claim = self._claims.get(customer)
        if (named := profile["metadata"].get(LINK)) is not None:
            if not isinstance(named, str) or not named:
                raise BridgeError(f"the {LINK} of {customer!r} is {named!r}, which is no id")
            if claim is None:
                # Claimed in case a restore loses the metadata, but not if it is mistyped.
                self._claims.make(customer, self._customers.retrieve(named).id)
            return named

        if claim is None:
            made = self._make(customer, profile)
            claim = self._claims.make(customer, made)
            if claim.value != made:
                with suppress(InvalidRequestError):
                    self._customers.delete(made)
        link = {LINK: claim.value}
        _profiles.edit(self._snug, customer, lambda now: {"metadata": link | now["metadata"]})
        return claim.value

    def _make(self, customer: str, profile: MeterCustomer) -> str:
        """The claim decides which one counts. This keeps an attempt that dies or races from leaving a second."""
        since = (self._signups.get(customer) or self._signups.make(customer, "started")).created
        fields = CustomerCreateParams(name=profile.get("name") or customer, metadata={MADE_FOR: customer})
        if email := profile.get("email"):
            fields["email"] = email

        # Attempts share a key, and all go on to the next when one replays a 500 or has other parameters.
        for place in range(SHARED_KEYS):
            if earlier := self._made_since(customer, since):
                return earlier
            try:
                key = f"{self._signups.name(customer)}_{since}_{place}"
                return self._customers.create(fields, {"idempotency_key": key}).id
            except (APIError, IdempotencyError) as error:
                if error.http_status == HTTPStatus.CONFLICT:
                    raise
        return self._made_since(customer, since) or self._customers.create(fields).id

    def _made_since(self, customer: str, since: int) -> str | None:
        """Unlike a search, a list has every write that has finished."""
        for each in self._customers.list({"created": {"gte": since}, "limit": 100}).auto_paging_iter():
            if getattr(each.metadata, MADE_FOR, None) == customer:
                return each.id
        return None
