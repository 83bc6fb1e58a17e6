import time

from common import handle
from flask import Flask, request
from wsgi_common import limited_by_headers

app = Flask(__name__)
app.wsgi_app = limited_by_headers(app.wsgi_app)


@app.route("/", methods=["GET", "OPTIONS"])
def index():
    for _ in handle(request.headers, request.environ.get("snug.slot")):
        time.sleep(0.01)
    return "done"
