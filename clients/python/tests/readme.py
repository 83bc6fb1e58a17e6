"""The README's own commands and code, in an empty folder. `check` runs this, since it has packages to install."""

import os
import re
import subprocess
from pathlib import Path

from kit import BINARY, ROOT

README = (ROOT / "clients/python/README.md").read_text()

# Calls the README's application in uvicorn, as one caller who goes on for too long.
CALL_THE_APP = """
import socket, threading, snug, uvicorn
from http.client import HTTPConnection
from importlib.resources import files
from main import app

assert ".venv" in snug.__file__ and files("snug").joinpath("py.typed").is_file()
listener = socket.create_server(("127.0.0.1", 0))
server = uvicorn.Server(uvicorn.Config(app, log_config=None))
threading.Thread(target=server.run, args=[[listener]], daemon=True).start()

def status():
    connection = HTTPConnection(*listener.getsockname(), timeout=30)
    connection.request("GET", "/")
    return connection.getresponse().status

assert any(status() == 429 for _ in range(100))
"""


def block(language):
    return re.search(f"```{language}\n(.*?)```", README, re.DOTALL)[1]


def test_the_readme_works_as_written(own_server, tmp_path):
    folder = tmp_path / "empty"
    folder.mkdir()
    (folder / "main.py").write_text(block("python"))
    (folder / "call.py").write_text(CALL_THE_APP)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/snug").symlink_to(Path(BINARY))
    env = {
        **{name: value for name, value in os.environ.items() if not name.startswith("SNUG_")},
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "SNUG_CHECKOUT": str(ROOT),
        "SNUG_DATA_DIR": own_server.env["SNUG_DATA_DIR"],
        "SNUG_API_URL": own_server.url,
    }
    # pip builds a wheel from the checkout, and installs that.
    script = block("sh") + ".venv/bin/python call.py"
    ran = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.endswith("True 5\n700.0\n")
