from common import stacks

from snug import Snug
from snug.wsgi import RateLimit


def limited_by_headers(inner):
    stack = stacks(inner, RateLimit, Snug, lambda environ: float(environ.get("HTTP_X_COST", 1)))

    def app(environ, start_response):
        max_wait_ms = environ.get("HTTP_X_MAX_WAIT_MS")
        limited = (
            stack(environ["HTTP_X_SNUG"], environ["HTTP_X_PLANS"], max_wait_ms) if "HTTP_X_PLANS" in environ else inner
        )
        return limited(environ, start_response)

    return app
