"""Values that are written once, in Stripe.

A product's id is the caller's to choose, and is unique in the account for good. So an archived product can settle which
of several invoices or customers counts. An invoice's `number` is unique too, but would replace Stripe's own sequence.
"""

from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, Self

from stripe import InvalidRequestError, Product, StripeClient

Kind = Literal["invoice", "customer", "signup"]


@dataclass(frozen=True)
class Claim:
    value: str
    created: int

    @classmethod
    def of(cls, product: Product) -> Self:
        return cls(product.metadata["value"], product.created)


class Claims:
    """Those of one kind, by the id in Snug that each is for."""

    def __init__(self, stripe: StripeClient, kind: Kind) -> None:
        self._products = stripe.v1.products
        self._kind = kind

    def name(self, key: str) -> str:
        return f"snug_{self._kind}_{sha256(key.encode()).hexdigest()[:32]}"

    def get(self, key: str) -> Claim | None:
        try:
            return Claim.of(self._products.retrieve(self.name(key)))
        except InvalidRequestError as error:
            if error.code == "resource_missing":
                return None
            raise

    def make(self, key: str, value: str) -> Claim:
        """The first that was made, which may have another value."""
        try:
            product = self._products.create(
                {
                    "id": self.name(key),
                    "name": f"Snug's record, do not delete: {self._kind} {value}",
                    "active": False,
                    "metadata": {"key": key, "value": value},
                }
            )
        except InvalidRequestError:
            if claim := self.get(key):
                return claim
            raise
        return Claim.of(product)
