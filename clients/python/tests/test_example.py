"""examples/llm-api, started as its README says."""

import os
import re
import signal
import subprocess
from decimal import Decimal

import httpx
import pytest

from kit import PATIENCE, ROOT, until
from snug import Snug, Unavailable


@pytest.fixture
def example(tmp_path):
    """The script's process, and what it printed."""
    output = tmp_path / "output"
    (tmp_path / "tmp").mkdir()
    env = {**os.environ, "PORT": "0", "TMPDIR": str(tmp_path / "tmp")}
    with output.open("w") as file:
        script = subprocess.Popen(
            [ROOT / "examples/llm-api/run"],
            env=env,
            stdout=file,
            start_new_session=True,
            # A test run in the background ignores it, and so would the script.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        until(lambda: "Ctrl-C" in output.read_text() or script.poll() is not None)
        yield script, output.read_text()
    finally:
        script.terminate()
        script.wait(PATIENCE)


def test_the_example_goes_from_a_free_package_to_a_statement(example, tmp_path):
    script, printed = example
    snug = Snug(re.search(r"(http\S+)/console/", printed)[1], re.search(r"token:\s+(\S+)", printed)[1])
    url = re.search(r"API is at (\S+),", printed)[1]
    http = httpx.Client(base_url=url, headers={"authorization": "Bearer key-bo"}, timeout=PATIENCE)

    def curl(route):
        line = re.search(f"curl .*{route} .*", printed)[0]
        return subprocess.run(line, shell=True, capture_output=True, text=True, check=True).stdout

    def is_settled():
        return snug.api.check_quota("spend", {"user_id": "acme"})["reserved_units"] == 0

    def free_slots():
        return snug.api.peek("llm", subject="acme")["limits"][1]["remaining"]

    assert http.get("/v1/statement").json() == []
    assert http.post("/v1/completions", json={"prompt": "hello"}).status_code == 403
    small = {"model": "small", "prompt": "hello"}
    assert http.post("/v1/completions", json={**small, "max_tokens": 2}).text == "hello hello "
    until(is_settled)
    until(lambda: free_slots() == 1)
    refused = http.post("/v1/completions", json={**small, "max_tokens": 1000})
    assert (refused.status_code, refused.json()["blocked_by"]["user_id"]) == (402, "acme")

    assert '"total":"20.00"' in curl("/v1/subscription/pro")
    until(lambda: free_slots() == 2)
    assert curl("/v1/completions") == "snug as a bug " * 10
    until(is_settled)
    assert '"total":"20.04"' in curl("/v1/statement")

    refused = http.post("/v1/completions", json={"prompt": "hello", "max_tokens": 1000})
    assert (refused.status_code, refused.json()["blocked_by"]["user_id"]) == (402, "acme/bo")
    until(lambda: free_slots() == 2)

    with http.stream("POST", "/v1/completions", json={"prompt": "hello"}) as dropped:
        next(dropped.iter_text())
    until(is_settled)
    until(lambda: free_slots() == 2)

    [statement] = http.get("/v1/statement").json()
    units = {line["when"].get("kind", "input"): Decimal(line["units"]) for line in statement["lines"][:2]}
    assert units["input"] == 4 + 1
    assert 40 < units["output"] < 40 + 100
    rest = {line["kind"]: Decimal(line["amount"]) for line in statement["lines"][2:]}
    assert rest == {"credit": -2, "fee": 20}
    assert Decimal(statement["total"]) == units["input"] / 100 + units["output"] / 20 - 2 + 20

    for _ in range(2):
        assert snug.api.check("llm", {"subject": "acme"})["allowed"]
    refused = http.post("/v1/completions", json={"prompt": "hello"})
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")

    # As a terminal sends Ctrl-C.
    os.killpg(script.pid, signal.SIGINT)
    assert script.wait(PATIENCE) == 0
    assert list((tmp_path / "tmp").iterdir()) == []
    with pytest.raises(httpx.TransportError):
        http.get("/v1/statement")
    with pytest.raises(Unavailable):
        snug.api.list_plans()
