"""What the bridge raises, besides the errors of the two clients."""

from stripe import StripeError

from .._errors import SnugError


class BridgeError(Exception):
    """A statement cannot be brought up to date as things stand."""


# Their messages say enough, with no traceback.
EXPECTED = (BridgeError, SnugError, StripeError)
