"""examples/llm-api, started as its README says, with a clock that the tests move."""

import os
import random
import re
import signal
import subprocess
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

import httpx
import pytest

from kit import BINARY, PATIENCE, ROOT, until
from snug import Snug, Unavailable

EXAMPLE = ROOT / "examples/llm-api"
START = datetime(2025, 1, 31, 9, tzinfo=UTC)


def faketime_library():
    """A try fails if a process that was killed had the same id, and has left its semaphore behind."""
    ask = ["faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD"]
    tries = (subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip() for _ in range(20))
    return next(library for library in tries if library)


class Example:
    def __init__(self, folder):
        self.clock, self.scratch, output = folder / "clock", folder / "tmp", folder / "output"
        self.scratch.mkdir()
        self.move_to(START)
        library = faketime_library()
        faked = f"FAKETIME_TIMESTAMP_FILE={self.clock} FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1"
        (binary := folder / "snug").write_text(f"#!/bin/sh\nLD_PRELOAD='{library}' {faked} exec {BINARY} \"$@\"\n")
        binary.chmod(0o700)
        with output.open("w") as file:
            self.script = subprocess.Popen(
                [EXAMPLE / "run"],
                env={**os.environ, "PORT": "0", "TMPDIR": str(self.scratch), "SNUG_BIN": str(binary)},
                stdout=file,
                start_new_session=True,
                # A test run in the background ignores it, and so would the script.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self.output = output

    def connect(self):
        until(lambda: "Ctrl-C" in self.output.read_text() or self.script.poll() is not None)
        self.printed = self.output.read_text()
        self.url = re.search(r"API is at (\S+)\. ", self.printed)[1]
        snug_url = re.search(r"(http\S+)/console/", self.printed)[1]
        admin = Snug(snug_url, re.search(r"token:\s+(\S+)", self.printed)[1])
        # The token would expire as the clock moves.
        key = admin.api.create_key({"name": "test", "scopes": ["meter:delegate", "meter:admin"], "bypass": True})
        self.api = Snug(snug_url, key["secret"]).api

    def move_to(self, moment):
        (draft := self.clock.with_suffix(".new")).write_text(f"{moment.timestamp() - time.time():+.0f}")
        draft.replace(self.clock)


class Customer:
    def __init__(self, example):
        account = httpx.post(f"{example.url}/v1/customers", timeout=PATIENCE).json()
        self.id, self.api = account["customer"], example.api
        self.http = httpx.Client(base_url=example.url, headers={"x-api-key": account["key"]}, timeout=PATIENCE)

    def subscribe(self, package, slots):
        self.http.put(f"/v1/subscription/{package}").raise_for_status()
        until(lambda: self.free_slots() == slots)

    def free_slots(self):
        return self.api.peek("llm", subject=self.id)["limits"][1]["remaining"]

    def complete(self, model, prompt, max_tokens):
        reply = self.http.post(f"/v1/completions/{model}", json={"prompt": prompt, "max_tokens": max_tokens})
        until(self.is_settled)
        return reply

    def is_settled(self):
        return self.api.check_quota("spend", {"user_id": self.id})["reserved_units"] == 0

    def statements(self, which):
        return self.http.get("/v1/statements").json()[which]

    def paid_totals(self):
        paid = (each for each in self.statements("closed") if each["payment"]["status"] == "paid")
        return [Decimal(each["total"]) for each in sorted(paid, key=lambda each: each["number"])]


@pytest.fixture
def example(tmp_path):
    example = Example(tmp_path)
    try:
        example.connect()
        yield example
    finally:
        example.script.terminate()
        example.script.wait(PATIENCE)


def test_the_example_does_what_its_readme_says(example):
    assert len((EXAMPLE / "app.py").read_text().splitlines()) < 60
    lines = "\n".join(re.findall(r"^  ((?:KEY=|curl ).*)", example.printed, re.MULTILINE))
    shown = subprocess.run(lines, shell=True, capture_output=True, text=True, check=True).stdout
    assert re.search(f'"total":"20.00".*{"snug as a bug " * 10}.*"total":"20.04"', shown), shown

    ada = Customer(example)
    assert ada.http.get("/v1/statements", headers={"x-api-key": "wrong"}).status_code == 401
    assert ada.complete("large", "hello", 2).status_code == 403
    assert ada.complete("small", "hello", 2).text == "hello hello "
    assert ada.complete("small", "hello", 1000).status_code == 402
    ada.subscribe("pro", slots=2)
    until(lambda: ada.paid_totals() == [20])
    assert ada.complete("large", "hello", 1000).status_code == 402

    with ada.http.stream("POST", "/v1/completions/large", json={"prompt": "hello"}) as dropped:
        next(dropped.iter_text())
    until(lambda: ada.is_settled() and ada.free_slots() == 2)
    [upcoming] = ada.statements("upcoming")
    [output] = [line for line in upcoming["lines"] if line.get("when", {}).get("kind") == "output"]
    assert 0 < Decimal(output["units"]) < 100

    for _ in range(2):
        assert example.api.check("llm", {"subject": ada.id})["allowed"]
    refused = ada.complete("large", "hello", 2)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")

    example.api.update_customer(ada.id, {"suspended": True})
    assert ada.complete("large", "hello", 2).status_code == 403
    assert ada.paid_totals() == [20]

    # As a terminal sends Ctrl-C.
    os.killpg(example.script.pid, signal.SIGINT)
    assert example.script.wait(PATIENCE) == 0
    assert list(example.scratch.iterdir()) == []
    with pytest.raises(httpx.TransportError):
        ada.statements("closed")
    with pytest.raises(Unavailable):
        example.api.list_plans()


def costs_of_a_request(customer, chance):
    """Makes one, and prices it by the line that it belongs on, from the stand-in's rules and the example's prices."""
    model, breaks = chance.choice(["small", "large", "large"]), chance.random() < 0.2
    cached, fresh, most = chance.choice([0, 3, 101]), chance.randint(1, 60), chance.randint(5, 45)
    prompt = "old " * cached + "|" + " new" * fresh + "!" * breaks
    output = len(customer.complete(model, prompt, most).raise_for_status().text.split())
    assert output == (5 if breaks else most)
    if breaks:
        cached, fresh = 0, len(prompt) // 4
    if model == "small":
        return {"small": (cached + fresh + output) * Decimal("0.001")}
    return {"input": fresh * Decimal("0.01"), "cached": cached * Decimal("0.00125"), "output": output * Decimal("0.05")}


def owed(costs):
    """Each line is rounded, and so is what `pro`'s credit paid."""
    lines = sum(map(to_cents, costs.values()))
    return lines - min(to_cents(min(sum(costs.values()), Decimal(2))), lines)


def to_cents(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def test_three_months_are_billed_and_paid_to_the_cent(example):
    chance = random.Random(2025)
    steady, leaver, free = Customer(example), Customer(example), Customer(example)
    totals = {steady: [20], leaver: [20]}
    for customer in totals:
        customer.subscribe("pro", slots=2)

    start = START
    for month, day in [(2, 28), (3, 31), (4, 30)]:
        end = START.replace(month=month, day=day)
        costs = {customer: Counter() for customer in ([steady, leaver] if month < 4 else [steady])}
        for days in [1, 9, 27]:
            example.move_to(start + timedelta(days=days))
            assert free.complete("small", "hello", 10).status_code == 200
            for customer in [*costs] * 3:
                costs[customer].update(costs_of_a_request(customer, chance))
        if month == 3:
            leaver.subscribe("free", slots=2)
        for customer in costs:
            next_fee = 0 if (customer, month) == (leaver, 3) else 20
            totals[customer].append(owed(costs[customer]) + next_fee)

        example.move_to(end + timedelta(hours=2))
        for customer in totals:
            until(lambda customer=customer: len(customer.paid_totals()) == len(totals[customer]))
            assert customer.paid_totals() == totals[customer]
        start = end

    assert all(total > 20 for total in totals[steady][1:])
    assert [Decimal(each["total"]) for each in free.statements("closed")] == [0, 0, 0]
    assert leaver.complete("large", "hello", 2).status_code == 403
