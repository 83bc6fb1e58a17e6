"""Does some work on SIGTERM, and then whatever the signal would have done."""

import ctypes
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from ._threads import THREAD_PREFIX

# These go on to a normal exit. They also have the signal restart system calls, which a new handler would undo.
_LEFT_ALONE = ("gunicorn.", "asyncio.", "uvloop.")

# Python's `signal` does not see a handler that C code has set, as libev's is, and works only in the main thread.
_get_c_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_set_c_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))
_PendingCall = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
_call_in_main_thread = ctypes.PYFUNCTYPE(ctypes.c_int, _PendingCall, ctypes.c_void_p)(
    ("Py_AddPendingCall", ctypes.pythonapi)
)


def kills_at_once() -> bool:
    return _get_c_handler(signal.SIGTERM) is None


class Guard:
    def __init__(self, before_handler: Callable[[], None], before_death: Callable[[], None]) -> None:
        self.before_handler = before_handler
        self._before_death = before_death
        self._is_pending = False
        self._pending_call = _PendingCall(self._install_in_main_thread)
        self._wakeup: socket.socket | None = None
        self._masks: dict[int, set[int]] = {}
        if sys.platform != "win32":
            os.register_at_fork(before=self._block, after_in_parent=self._unblock, after_in_child=self._remove)

    def install(self) -> None:
        """Goes in front of the present handler. A host may replace that at any time, so this is called often."""
        host = signal.getsignal(signal.SIGTERM)
        if not _needs_guard(host):
            return
        try:
            signal.signal(signal.SIGTERM, _Handler(self, host if callable(host) else None))
        except ValueError:
            # Only the main thread may. It will, as soon as it runs any Python.
            if not self._is_pending:
                self._is_pending = True
                _call_in_main_thread(self._pending_call, None)
            return
        if not callable(host) and not self._wakeup and multiprocessing.current_process().name != "MainProcess":
            self._start_watching()

    def die(self) -> None:
        """Unless a later handler has taken the default action's place, and has only called the one before it."""
        handler: object = signal.getsignal(signal.SIGTERM)
        if isinstance(handler, _Handler) and not handler.host:
            self._before_death()
            _set_c_handler(signal.SIGTERM, None)
            signal.raise_signal(signal.SIGTERM)

    def _install_in_main_thread(self, _: object) -> int:
        self.install()
        self._is_pending = False
        return 0

    def _start_watching(self) -> None:
        """A handler does not run while the main thread is in C code, and `Pool.terminate` would wait for ever."""
        reader, writer = socket.socketpair()
        writer.setblocking(False)
        if (hosts := signal.set_wakeup_fd(writer.fileno())) != -1:
            signal.set_wakeup_fd(hosts)
            reader.close()
            writer.close()
            return
        self._wakeup = writer
        threading.Thread(target=self._watch, args=[reader], name=f"{THREAD_PREFIX}sigterm", daemon=True).start()

    def _watch(self, reader: socket.socket) -> None:
        with reader:
            while numbers := reader.recv(64):
                if signal.SIGTERM in numbers:
                    self.die()

    def _block(self) -> None:
        """Python forgets a signal that it has caught in a child's first moments."""
        self._masks[threading.get_ident()] = set(signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM]))

    def _unblock(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._masks.pop(threading.get_ident()))

    def _remove(self) -> None:
        """A child has nothing to store until it records."""
        handler: object = signal.getsignal(signal.SIGTERM)
        if isinstance(handler, _Handler):
            signal.signal(signal.SIGTERM, handler.host or signal.SIG_DFL)
        if self._wakeup and (hosts := signal.set_wakeup_fd(-1)) != self._wakeup.fileno():
            signal.set_wakeup_fd(hosts)
        self._wakeup, self._is_pending = None, False
        self._unblock()


def _needs_guard(handler: object) -> bool:
    if not callable(handler):
        return handler is signal.SIG_DFL and kills_at_once()
    module = getattr(handler, "__module__", None) or ""
    return not isinstance(handler, _Handler) and not module.startswith(_LEFT_ALONE)


class _Handler:
    def __init__(self, guard: Guard, host: Callable[[int, FrameType | None], Any] | None) -> None:
        self.host = host
        self._guard = guard

    def __call__(self, number: int, frame: FrameType | None) -> None:
        gevent = sys.modules.get("gevent")
        if gevent and _cannot_wait(gevent):
            gevent.spawn(self._handle, number, frame)
        else:
            self._handle(number, frame)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self.host:
            self._guard.before_handler()
            self.host(number, frame)
        else:
            self._guard.die()


def _cannot_wait(gevent: Any) -> bool:
    """A handler runs in whichever greenlet it interrupts, which may be one that it would be waiting for."""
    is_hub = isinstance(gevent.getcurrent(), gevent.hub.Hub)
    return is_hub or threading.current_thread().name.startswith(THREAD_PREFIX)
