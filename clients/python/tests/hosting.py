"""Runs the applications in `hosts` in real servers, on the package as it is installed."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from kit import PATIENCE, until

APPS = Path(__file__).parent / "hosts"

NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{ worker_connections 4096; }}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port} backlog=2048;
        location / {{
            proxy_pass http://unix:{folder}/app.sock;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        }}
    }}
}}
"""


@dataclass
class Host:
    process: subprocess.Popen
    port: int
    log: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def running(command, **options):
    """In a process group of its own, all of which ends with the block."""
    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait(PATIENCE)


@contextmanager
def hosted(command, env, *, behind_nginx=False):
    """`command` is uvicorn's or gunicorn's. It listens on TCP, or for nginx on a Unix socket."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        # pytest's own folders can be too deep for a socket's name.
        folder = Path(stack.enter_context(TemporaryDirectory()))
        log = folder / "log"
        output = stack.enter_context(log.open("w"))
        if command.startswith("uvicorn"):
            address = f"--uds {folder}/app.sock" if behind_nginx else f"--port {port}"
        else:
            address = f"--bind unix:{folder}/app.sock" if behind_nginx else f"--bind 127.0.0.1:{port}"
        words = [sys.executable, "-m", *command.split(), *address.split()]
        # gunicorn keeps its control socket in the home folder.
        env = {**env, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
        process = stack.enter_context(running(words, cwd=APPS, env=env, stdout=output, stderr=output))
        if behind_nginx:
            until((folder / "app.sock").exists)
            (folder / "nginx.conf").write_text(NGINX.format(folder=folder, port=port))
            stack.enter_context(running(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"], stderr=output))
        # pytest shows this if the test fails.
        stack.callback(lambda: print(log.read_text()))
        host = Host(process, port, log)
        until(lambda: _answers(host))
        yield host


def _answers(host):
    assert host.process.poll() is None, host.log.read_text()
    with suppress(httpx.TransportError):
        return httpx.get(host.url, timeout=PATIENCE, verify=False).status_code == 200
