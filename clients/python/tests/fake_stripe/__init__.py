"""A stateful stand-in for the part of Stripe's API that the bridge calls, on a free loopback port.

with FakeStripe() as stripe:
    ...  # run the bridge with `stripe.environment`
    stripe.account.pay(invoice_id)
    stripe.deliver(f"{bridge_url}/stripe")
"""

from .server import FakeStripe, Fault

__all__ = ["FakeStripe", "Fault"]
