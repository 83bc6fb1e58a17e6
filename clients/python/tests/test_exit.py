"""What `record` took is stored however its process ends, and the process ends as it would have."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from textwrap import dedent

import httpx
import pytest

from hosting import APPS, hosted, running
from kit import PATIENCE, until

KILLED = -signal.SIGTERM

HEAD = """
import asyncio, atexit, contextlib, multiprocessing, os, signal, sys, threading, time
import snug._recorder
from snug import *
assert snug.__file__.startswith(os.environ["INSTALLED_IN"])
# So that only the end of the process sends anything.
snug._recorder.LINGER_SECONDS = 3600
METRIC = sys.argv[1]

def record(units=3):
    snug.record(METRIC, units, user="ada")

def wait_for_sigterm(wait=lambda: time.sleep(0.05)):
    print("ready", flush=True)
    while True:
        wait()
"""
GEVENT = "from gevent import monkey; monkey.patch_all()\n"

# Each stores 3 units, and has this exit status.
SCRIPTS = {
    "sync": (0, "snug = Snug(); record()"),
    "an exit status": (7, "snug = Snug(); record(); sys.exit(7)"),
    "async": (
        0,
        """
        async def main():
            AsyncSnug().record(METRIC, 3, user="ada")
        asyncio.run(main())
        """,
    ),
    "a thread that outlives the main one": (
        0,
        """
        snug = Snug()
        def work():
            threading.main_thread().join()
            with snug.reserve(METRIC, 2, user="ada") as hold:
                hold.add(METRIC, 2)
            record(1)
        threading.Thread(target=work).start()
        """,
    ),
    "a later exit hook": (
        0,
        """
        from snug import _exit
        atexit.unregister(_exit._end); atexit.register(record, 2); atexit.register(_exit._end)
        snug = Snug(); record(1)
        """,
    ),
    "Ctrl-C": (
        0,
        """
        with contextlib.suppress(KeyboardInterrupt), Snug().reserve(METRIC, 9, user="ada") as hold:
            hold.add(METRIC, 3)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.raise_signal(signal.SIGINT)
        """,
    ),
    "fork": (
        0,
        """
        snug = Snug(on_undelivered=sys.exit)
        snug.api.list_plans()
        record(1)
        if os.fork() == 0:
            snug.api.list_plans()
            record(2)
        else:
            assert os.wait()[1] == 0
        """,
    ),
    "SIGTERM": (KILLED, "snug = Snug(); record(); wait_for_sigterm()"),
    "SIGTERM while it computes": (KILLED, "snug = Snug(); record(); wait_for_sigterm(lambda: None)"),
    "SIGTERM in an event loop, with an async token": (
        KILLED,
        """
        async def token():
            return os.environ["SNUG_API_TOKEN"]
        async def main():
            AsyncSnug(token=token).record(METRIC, 3, user="ada")
            wait_for_sigterm()
        asyncio.run(main())
        """,
    ),
    "SIGTERM, with a client that a thread made": (
        KILLED,
        """
        thread = threading.Thread(target=lambda: Snug().record(METRIC, 3, user="ada"))
        thread.start(); thread.join()
        wait_for_sigterm()
        """,
    ),
    "an earlier handler that records and skips the exit hooks": (
        7,
        """
        signal.signal(signal.SIGTERM, lambda *_: (record(2), os._exit(7)))
        snug = Snug(); record(1); wait_for_sigterm()
        """,
    ),
    "a later handler that calls the one before it": (
        7,
        """
        snug = Snug(); record()
        def handler(*args):
            if callable(before):
                before(*args)
            sys.exit(7)
        before = signal.signal(signal.SIGTERM, handler)
        wait_for_sigterm()
        """,
    ),
    "an event loop's handler": (
        7,
        """
        async def main():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, sys.exit, 7)
            AsyncSnug().record(METRIC, 3, user="ada")
            print("ready", flush=True)
            await asyncio.Event().wait()
        asyncio.run(main())
        """,
    ),
    "an ignored SIGTERM": (
        0,
        """
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        snug = Snug(); record(); signal.raise_signal(signal.SIGTERM)
        """,
    ),
    "gevent's own handler": (
        7,
        """
        import gevent
        gevent.signal_handler(signal.SIGTERM, sys.exit, 7)
        snug = Snug(); record(); wait_for_sigterm(lambda: gevent.sleep(0.05))
        """,
    ),
}
POOLS = {
    "a joined Pool": "pool = Pool(2); pool.map(record, [1, 1, 1]); pool.close(); pool.join()",
    "a Pool that is terminated": "with Pool(2) as pool: pool.map(record, [1, 1, 1])",
}


@pytest.fixture
def run(server, installed, tmp_path):
    def run(source, seconds=PATIENCE):
        """Its exit status, what it complained of, and the units that were stored."""
        metric, script = server.metric(), tmp_path / "script.py"
        script.write_text(source)
        command = [sys.executable, "-W", "ignore::DeprecationWarning", script, metric]
        with running(command, env=installed, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            if "wait_for_sigterm(" in source.replace(HEAD, "") or '"ready"' in source.replace(HEAD, ""):
                assert process.stdout.readline() == "ready\n"
                process.terminate()
            _, errors = process.communicate(timeout=seconds)
        return process.returncode, errors, server.used(metric)

    return run


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script(run, name):
    status, script = SCRIPTS[name]
    assert run(HEAD + dedent(script)) == (status, "", 3)


@pytest.mark.parametrize("name", ["sync", "fork", "SIGTERM", "SIGTERM while it computes", "gevent's own handler"])
def test_a_script_under_gevent(run, server, name):
    status, script = SCRIPTS[name]
    check = f"assert Snug(check_timeout={PATIENCE}).check({server.plan()!r}, 'ada').remaining == 9\n"
    script = dedent(script) if "gevent" in name else check + dedent(script)
    assert run(GEVENT + HEAD + script) == (status, "", 3)


def test_under_gevent_record_waits_if_python_starts_no_thread_at_exit(run):
    script = "snug._exit.NO_THREADS_AT_EXIT = True; snug = Snug(); record(); os._exit(0)"
    assert run(GEVENT + HEAD + script) == (0, "", 3)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("name", POOLS)
def test_multiprocessing(run, name, method):
    main = f"if __name__ == '__main__':\n    Pool = multiprocessing.get_context({method!r}).Pool\n    {POOLS[name]}"
    assert run(f"{HEAD}\nsnug = Snug()\n{main}") == (0, "", 3)


def test_a_child_that_is_in_c_code_or_has_just_been_forked_can_be_terminated(run):
    script = """
        import hashlib
        snug = Snug()
        def work():
            record()
            recorded.set()
            hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
        def terminated(target, wait=lambda: None):
            child = forking.Process(target=target)
            child.start(); wait(); child.terminate(); child.join()
            return child.exitcode == -signal.SIGTERM
        forking = multiprocessing.get_context("fork")
        recorded = forking.Event()
        assert terminated(work, lambda: (recorded.wait(), time.sleep(0.1)))
        assert all(terminated(signal.pause) for _ in range(20))
    """
    assert run(HEAD + dedent(script)) == (0, "", 3)


@pytest.mark.parametrize(
    ("start", "status"),
    [("record(1)", KILLED), ("signal.signal(signal.SIGTERM, lambda *_: (record(1), os._exit(7))); Snug()", 7)],
    ids=["the default action", "a handler that records"],
)
def test_sigterm_at_each_point_of_a_record_and_a_flush(run, start, status):
    """Python runs a handler at a call or a return, whatever locks are held. Each child has one unit to store."""
    script = f"""
        import itertools
        snug = Snug()
        forking = multiprocessing.get_context("fork")
        past_the_end = forking.Event()
        def work(chosen):
            {start}
            points = itertools.count()
            def interrupt(frame, event, argument):
                if event in ("call", "c_return") and next(points) == chosen:
                    signal.raise_signal(signal.SIGTERM)
            sys.setprofile(interrupt)
            snug.record(METRIC, user="bob"); snug.flush()
            sys.setprofile(None)
            past_the_end.set()
            signal.raise_signal(signal.SIGTERM)
        children = 0
        while not past_the_end.is_set():
            child = forking.Process(target=work, args=[children])
            child.start(); child.join({PATIENCE}); child.kill()
            assert child.exitcode == {status}, children
            children += 1
        print(children, file=sys.stderr)
    """
    ended, children, used = run(HEAD + dedent(script), seconds=10 * PATIENCE)
    assert (ended, children) == (0, f"{used:.0f}\n")
    assert used > 20


def test_an_outage_holds_sigterm_up_only_so_long_and_each_event_is_reported(run, relay):
    relay.open.clear()
    script = f"""
        snug._exit.FLUSH_SECONDS = 0.2
        snug = Snug({relay.url!r}); record(); wait_for_sigterm()
    """
    status, errors, _ = run(HEAD + dedent(script))
    assert (status, errors.count("not delivered (closed")) == (KILLED, 1)


@pytest.mark.parametrize(
    ("command", "route", "status"),
    [
        ("uvicorn on_fastapi:app", "/", KILLED),
        ("uvicorn on_fastapi:app --workers 2", "/in-a-thread", 0),
        ("gunicorn on_flask:app", "/", 0),
        ("gunicorn on_django:app --workers 2", "/", 0),
        ("gunicorn on_flask:app --workers 2 --threads 2 --preload", "/", 0),
        ("gunicorn on_django:app --workers 2 --preload", "/", 0),
        ("gunicorn on_django:app -k gevent", "/", 0),
        ("gunicorn on_flask:app -k gevent --workers 2 --preload", "/", 0),
        ("gunicorn on_fastapi:app -k uvicorn_worker.UvicornWorker --preload", "/in-a-thread", 0),
    ],
)
def test_a_server_that_gets_sigterm_with_a_request_under_way(server, installed, tmp_path, command, route, status):
    metric, gate = server.metric(), tmp_path / "gate"
    with hosted(command, installed) as host, ThreadPoolExecutor() as pool:
        # A worker that is still starting misses its signal.
        until(lambda: host.log.read_text().count("startup complete") >= 1 + ("--workers 2" in command))
        headers = {"x-metric": metric, "connection": "close"}
        http = httpx.Client(base_url=host.url, headers=headers, timeout=PATIENCE, verify=False)
        assert [http.get(route).status_code for _ in range(9)] == [200] * 9
        last = pool.submit(http.get, route, headers={"x-gate": str(gate)})
        until(gate.with_suffix(".reached").exists)
        host.process.terminate()
        until(lambda: any(words in host.log.read_text() for words in ["Shutting down", "Handling signal: term"]))
        gate.touch()
        assert (last.result().status_code, host.process.wait(PATIENCE)) == (200, status)
        assert "Traceback" not in host.log.read_text()
    assert server.used(metric) == 10


def test_lambdas_runtime_answers_only_once_the_event_is_stored(server, installed):
    """AWS's own runtime client, on a stand-in for the service, which freezes it as soon as it has answered."""
    metric, events, answered = server.metric(), Queue(), threading.Semaphore(0)

    class RuntimeApi(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.dumps(events.get()).encode()
            self.send_response(200)
            self.send_header("Lambda-Runtime-Aws-Request-Id", "1")
            self.send_header("Lambda-Runtime-Deadline-Ms", "4102444800000")
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            # The body is a write of its own, which a frozen runtime would never make.
            self.rfile.read(int(self.headers["content-length"]))
            runtime.send_signal(signal.SIGSTOP)
            self.send_response(202)
            self.end_headers()
            answered.release()

    with ThreadingHTTPServer(("127.0.0.1", 0), RuntimeApi) as api:
        threading.Thread(target=api.serve_forever, args=[0.02], daemon=True).start()
        env = {**installed, "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{api.server_port}", "AWS_LAMBDA_FUNCTION_NAME": "f"}
        with running([sys.executable, "-m", "awslambdaric", "on_lambda.handler"], cwd=APPS, env=env) as runtime:
            for calls in [1, 2, 3]:
                events.put({"metric": metric})
                assert answered.acquire(timeout=PATIENCE)
                assert server.used(metric) == calls
                runtime.send_signal(signal.SIGCONT)
        api.shutdown()


def test_on_lambda_an_outage_holds_up_one_record_and_not_each(server, relay, brief_retries, lost, monkeypatch):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "f")
    metric = server.metric()
    with server.client(url=relay.url, on_undelivered=lost.append) as snug:
        relay.is_cut = True
        snug.record(metric, 1, user="ada")
        assert len(lost) == 1
        monkeypatch.setattr("snug._transport.RETRY_SECONDS", PATIENCE)
        snug.record(metric, 2, user="ada")
        relay.is_cut = False
    assert (server.used(metric), len(lost)) == (2, 1)
