"""The buffer behind `record`. A thread empties it, so that it outlasts any event loop of the caller's.

A signal handler may add or flush in the middle of its own thread's call. So the threads share one lock, and none of a
future's or a pool's: the handler can take that one again, and gives it up wholly while it waits.
"""

import os
import threading
from collections import deque
from itertools import islice

from ._events import BATCH_EVENTS, OnUndelivered, Reason, Undelivered, deliver, lost_to, report
from ._threads import IDLE_SECONDS, THREAD_PREFIX
from ._transport import RETRY_SECONDS, Transport
from .models import MeterEvent

# Each batch spends one request of the token's platform budget.
LINGER_SECONDS = 1.0
FLUSH_SECONDS = RETRY_SECONDS + 2


class Recorder:
    def __init__(self, transport: Transport, capacity: int, on_undelivered: OnUndelivered) -> None:
        self.in_outage = False
        """The last batch was given up, since Snug did not answer."""
        self._transport = transport
        self._capacity = capacity
        self._on_undelivered = on_undelivered
        self._pid = os.getpid()
        self._changed = threading.Condition()
        # Two, if a handler came while one was starting. Both may send a batch, which its keys make count once.
        self._senders = 0
        self._closed = False
        # An event stays here until its fate is known.
        self._buffer: deque[MeterEvent] = deque()
        # Running counts of events, so that a flush need not wait for those that come after it.
        self._removed = 0
        self._settled = 0
        self._flush_up_to = 0

    def add(self, event: MeterEvent) -> None:
        with self._changed:
            if self._closed:
                lost = Undelivered(event, Reason.CLOSED, "it was recorded after close")
            elif len(self._buffer) >= self._capacity:
                lost = Undelivered(event, Reason.BUFFER_FULL, f"{self._capacity} events are waiting")
            else:
                self._start_sending()
                self._buffer.append(event)
                if len(self._buffer) == 1 or self._is_urgent():
                    self._changed.notify_all()
                return
        report(self._on_undelivered, [lost])

    def flush(self, timeout: float) -> bool:
        self._transport.token.avoid_this_loop()
        with self._changed:
            if self._buffer:
                self._start_sending()
            goal = self._flush_up_to = self._removed + len(self._buffer)
            self._changed.notify_all()
            return self._changed.wait_for(lambda: self._settled >= goal, timeout)

    def give_up(self) -> None:
        """Reports all that is waiting as undelivered."""
        with self._changed:
            left = list(self._buffer)
            self._buffer.clear()
            self._removed += len(left)
            self._settled += len(left)
            self._changed.notify_all()
        report(self._on_undelivered, (Undelivered(event, Reason.CLOSED, "time ran out") for event in left))

    def close(self, timeout: float) -> None:
        self._closed = True
        self.flush(timeout)
        self.give_up()

    def _is_urgent(self) -> bool:
        is_filling = len(self._buffer) >= min(BATCH_EVENTS, self._capacity / 2)
        return is_filling or self._flush_up_to > self._removed

    def _start_sending(self) -> None:
        if self._senders < 1:
            threading.Thread(target=self._keep_sending, name=f"{THREAD_PREFIX}events", daemon=True).start()
            self._senders += 1

    def _keep_sending(self) -> None:
        try:
            while self._send_batch():
                pass
        except BaseException:
            # Under gevent, Ctrl-C or a signal handler's exit is raised in whichever greenlet is running.
            with self._changed:
                self._senders -= 1
            raise

    def _send_batch(self) -> bool:
        """False if there is none, and this sender is no longer counted."""
        with self._changed:
            if self._changed.wait_for(lambda: self._buffer, IDLE_SECONDS):
                self._changed.wait_for(self._is_urgent, LINGER_SECONDS)
            # Under gevent this is a greenlet, which a forked child would go on running.
            if not self._buffer or os.getpid() != self._pid:
                self._senders -= 1
                return False
            start, batch = self._removed, list(islice(self._buffer, BATCH_EVENTS))
        try:
            losses = deliver(self._transport, batch)
        except Exception as error:
            losses = lost_to(error, batch)
        self._settle(start, batch, losses)
        return True

    def _settle(self, start: int, batch: list[MeterEvent], losses: list[Undelivered]) -> None:
        with self._changed:
            if self._removed != start:
                # `give_up` or another sender has settled this batch.
                return
            for _ in batch:
                self._buffer.popleft()
            self._removed += len(batch)
            self.in_outage = any(lost.reason is Reason.UNAVAILABLE for lost in losses)
        report(self._on_undelivered, losses)
        with self._changed:
            self._settled += len(batch)
            self._changed.notify_all()
