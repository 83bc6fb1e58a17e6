"""Gets what `record` took stored before the process ends or is frozen.

The buffer is sent at a normal exit, as gunicorn's is; from the finalizers of a `multiprocessing` child, which skips
`atexit`; and on SIGTERM. After any of those the end can come at any moment, as when uvicorn raises the signal again, so
`record` waits for each event. Where nothing can be sent at the end, it always does.
"""

import atexit
import os
import sys
import time
from multiprocessing.util import Finalize

from . import _sigterm
from ._recorder import FLUSH_SECONDS, Recorder
from ._threads import PerProcess

NO_THREADS_AT_EXIT = (3, 12) <= sys.version_info < (3, 12, 3)


class _Process:
    def __init__(self) -> None:
        self.recorders: set[Recorder] = set()
        self.is_ending = False
        # For all of the waits together, so that an outage cannot hold the end up for longer.
        self._seconds_left = FLUSH_SECONDS

    def flush(self, recorder: Recorder) -> None:
        started = time.monotonic()
        recorder.flush(self._seconds_left)
        self._seconds_left -= time.monotonic() - started

    def prepare_to_end(self) -> None:
        self.is_ending = True
        self._seconds_left = FLUSH_SECONDS
        for recorder in self.recorders.copy():
            self.flush(recorder)

    def end(self) -> None:
        self.prepare_to_end()
        for recorder in self.recorders.copy():
            recorder.give_up()


_process = PerProcess(_Process)


def _end() -> None:
    _process.get().end()


atexit.register(_end)
_guard = _sigterm.Guard(before_handler=lambda: _process.get().prepare_to_end(), before_death=_end)


def prepare() -> None:
    """Only the main thread can set a signal's handler, and the first `record` may come from another."""
    _guard.install()


def secure(recorder: Recorder) -> None:
    """Sees to it that what the recorder has just taken is stored."""
    process = _process.get()
    if not process.recorders:
        Finalize(None, _end, exitpriority=0)
    process.recorders.add(recorder)
    _guard.install()

    if process.is_ending:
        process.flush(recorder)
    elif _cannot_send_at_end() and not recorder.in_outage:
        recorder.flush(FLUSH_SECONDS)
    elif _sigterm.kills_at_once():
        # The guard is not in place until the main thread wakes.
        recorder.flush(0)


def _cannot_send_at_end() -> bool:
    """Lambda freezes a process with no warning. gevent needs a new thread to resolve a name."""
    return "AWS_LAMBDA_FUNCTION_NAME" in os.environ or (NO_THREADS_AT_EXIT and "gevent" in sys.modules)


def forget(recorder: Recorder) -> None:
    _process.get().recorders.discard(recorder)
