"""Real servers for the tests, each on a free loopback port."""

import os
import re
import selectors
import signal
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import uvicorn

from snug import AsyncSnug, Snug

ROOT = Path(__file__).parents[3]
BINARY = os.environ["SNUG_BIN"]
# For whatever is not about time, so that a busy machine fails no test.
PATIENCE = 30


def until(condition):
    """Polls, and returns the first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def unique():
    return f"t{uuid4().hex[:12]}"


class Server:
    """`snug serve`, and an admin's client that has no platform limit."""

    def __init__(self, folder):
        self.folder = folder
        self.port = 0
        self.env = {
            "SNUG_DATA_DIR": str(folder / "data"),
            "SNUG_GRPC_ADDR": "127.0.0.1:0",
            "SNUG_OPS_ADDR": "127.0.0.1:0",
            "RATE_LIMIT_TIMEOUT_MS": "5000",
            "THROTTLE_MAX_PLANS_PER_OWNER": "1000",
        }
        self.start()
        self.token = self.token_for("backend", "--admin")
        self.admin = self.client()
        self.api = self.admin.api
        self.api.create_user({"principal_id": "backend", "bypass": True})

    def start(self):
        """On the port that it had before, if any."""
        banner = self.folder / "banner"
        with banner.open("w") as output:
            env = {**self.env, "SNUG_HTTP_ADDR": f"127.0.0.1:{self.port}"}
            self.process = subprocess.Popen([BINARY, "serve"], env=env, stdout=output)
        found = until(lambda: re.search(r"REST +(http://[\d.]+:(\d+))\s", banner.read_text()))
        self.url, self.port = found[1], int(found[2])

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def token_for(self, name, *flags):
        return subprocess.check_output([BINARY, "token", "--sub", name, *flags], env=self.env, text=True).strip()

    def client(self, kind=Snug, **options):
        return kind(**{"url": self.url, "token": self.token, "check_timeout": PATIENCE, **options})

    def async_client(self, **options):
        return self.client(AsyncSnug, **options)

    def plan(self, limit=10, slots=None, lease=600, **fields):
        """A plan that refills too slowly to matter."""
        plan = {"id": unique(), "limits": {"max_requests": limit, "window_seconds": 86400 * 30}, **fields}
        if slots:
            plan["extra_limits"] = [
                {"name": "slots", "algorithm": "concurrency", "max_requests": slots, "window_seconds": lease}
            ]
        return self.api.create_plan(plan)["id"]

    def metric(self, **fields):
        return self.api.create_metric({"name": unique(), **fields})["name"]

    def free_slots(self, plan, subject="ada"):
        return self.api.peek(plan, subject=subject)["limits"][1]["remaining"]

    def checks(self, plan):
        return self.api.stats(plan)["total_checks"]

    def used(self, metric, user="ada"):
        return self.api.usage(metric, user_id=user)["total"]

    def reserved(self, metric, user="ada"):
        return self.api.check_quota(metric, {"user_id": user})["reserved_units"]

    def exhausted_token(self):
        """The token of a principal whose platform budget is spent."""
        name = unique()
        self.api.create_tier({"name": name, "max_requests": 1, "window_seconds": 86400})
        self.api.create_user({"principal_id": name, "tier": name})
        token = self.token_for(name, "--admin")
        with self.client(token=token) as snug:
            snug.api.list_plans()
        return token


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes to a server and back, maybe behind TLS, and counts calls. It can lose them, or hold them back."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, server, tls=None):
        super().__init__(("127.0.0.1", 0), _Passage)
        self.upstream = ("127.0.0.1", server.port)
        self.tls = tls
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.connections = self.calls = self.releases = 0
        self.is_cut = False
        self.replies_to_lose = 0
        self.seconds_per_byte = 0
        self.open = threading.Event()
        self.open.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.open.set()
        self.shutdown()
        self.server_close()


class _Passage(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.connections += 1
        with (
            suppress(OSError),
            socket.create_connection(self.server.upstream) as snug,
            selectors.DefaultSelector() as ready,
        ):
            if self.server.tls:
                self.server.open.wait(PATIENCE)
                self.request = self.server.tls.wrap_socket(self.request, server_side=True)
            for end in [self.request, snug]:
                ready.register(end, selectors.EVENT_READ)
            while True:
                source = ready.select()[0][0].fileobj
                data = source.recv(65536)
                if not data:
                    return
                if source is self.request:
                    self.server.calls += data.count(b" HTTP/1.1\r\n")
                    if self.server.is_cut:
                        return
                    snug.sendall(data)
                elif self.server.replies_to_lose:
                    self.server.replies_to_lose -= 1
                    return
                else:
                    self.reply(data)
                    self.server.releases += b'"released"' in data

    def reply(self, data):
        self.server.open.wait(PATIENCE)
        if not self.server.seconds_per_byte:
            return self.request.sendall(data)
        for byte in data:
            self.request.sendall(bytes([byte]))
            time.sleep(self.server.seconds_per_byte)


@contextmanager
def served(app):
    """Runs an ASGI application in uvicorn, and yields its URL."""
    server = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=0, log_config=None, lifespan="on"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        until(lambda: server.started)
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(PATIENCE)
