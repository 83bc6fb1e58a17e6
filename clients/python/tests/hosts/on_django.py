import time

from common import handle
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path
from wsgi_common import limited_by_headers

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["*"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)


def index(request):
    from django.db import connection

    # Django refuses this if it sees a running event loop, which under gevent any greenlet's would be.
    connection.cursor().close()
    for _ in handle(request.headers, request.META.get("snug.slot")):
        time.sleep(0.01)
    return HttpResponse("done")


urlpatterns = [path("", index)]
app = limited_by_headers(get_wsgi_application())
