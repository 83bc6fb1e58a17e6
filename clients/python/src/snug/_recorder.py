"""The buffer behind `record`. A thread empties it, so that it outlasts any event loop of the caller's."""

import asyncio
import atexit
import os
import threading
from collections import deque
from itertools import islice

from ._background import LastingLoop
from ._events import BATCH_EVENTS, OnUndelivered, Reason, Undelivered, deliver, lost_to, report
from ._transport import RETRY_SECONDS, Transport
from .models import MeterEvent

# Each batch spends one request of the token's platform budget.
LINGER_SECONDS = 1.0
FLUSH_SECONDS = RETRY_SECONDS + 2


class Recorder:
    def __init__(self, transport: Transport, capacity: int, on_undelivered: OnUndelivered) -> None:
        self._transport = transport
        self._capacity = capacity
        self._on_undelivered = on_undelivered
        self._pid = os.getpid()
        self._changed = threading.Condition()
        self._sender: threading.Thread | None = None
        self._closed = False
        # An event stays here until its fate is known.
        self._buffer: deque[MeterEvent] = deque()
        # Running counts of events, so that a flush need not wait for those that come after it.
        self._added = 0
        self._settled = 0
        self._flush_up_to = 0

    def add(self, event: MeterEvent) -> None:
        with self._changed:
            if self._closed:
                lost = Undelivered(event, Reason.CLOSED, "it was recorded after close")
            elif len(self._buffer) >= self._capacity:
                lost = Undelivered(event, Reason.BUFFER_FULL, f"{self._capacity} events are waiting")
            else:
                self._start()
                self._buffer.append(event)
                self._added += 1
                if len(self._buffer) == 1 or self._is_urgent():
                    self._changed.notify_all()
                return
        report(self._on_undelivered, [lost])

    def flush(self, timeout: float) -> bool:
        with self._changed:
            goal = self._flush_up_to = self._added
            self._changed.notify_all()
            return self._changed.wait_for(lambda: self._settled >= goal, timeout)

    def close(self, timeout: float) -> None:
        with self._changed:
            self._closed = True
            self.flush(timeout)
            left = list(self._buffer)
            self._buffer.clear()
            self._settled += len(left)
            self._changed.notify_all()
        atexit.unregister(self._close_at_exit)
        report(self._on_undelivered, (Undelivered(event, Reason.CLOSED, "close ran out of time") for event in left))

    def _start(self) -> None:
        if self._sender is None:
            sender = threading.Thread(target=self._keep_sending, name="snug-events", daemon=True)
            sender.start()
            self._sender = sender
            atexit.register(self._close_at_exit)

    def _close_at_exit(self) -> None:
        # A forked child inherits this hook, but the events are its parent's to send.
        if os.getpid() == self._pid:
            self.close(FLUSH_SECONDS)

    def _is_urgent(self) -> bool:
        is_filling = len(self._buffer) >= min(BATCH_EVENTS, self._capacity / 2)
        return is_filling or self._closed or self._flush_up_to > self._settled

    def _keep_sending(self) -> None:
        with asyncio.Runner(loop_factory=LastingLoop) as runner:
            while batch := self._next_batch():
                try:
                    losses = runner.run(deliver(self._transport, batch))
                except Exception as error:
                    losses = lost_to(error, batch)
                self._settle(batch, losses)
            runner.run(self._transport.close())

    def _next_batch(self) -> list[MeterEvent]:
        """Empty once the recorder is closed and has nothing left."""
        with self._changed:
            self._changed.wait_for(lambda: self._buffer or self._closed)
            self._changed.wait_for(self._is_urgent, LINGER_SECONDS)
            return list(islice(self._buffer, BATCH_EVENTS))

    def _settle(self, batch: list[MeterEvent], losses: list[Undelivered]) -> None:
        with self._changed:
            if not self._buffer:
                # `close` gave up on this batch, and has reported it.
                return
            for _ in batch:
                self._buffer.popleft()
        report(self._on_undelivered, losses)
        with self._changed:
            self._settled += len(batch)
            self._changed.notify_all()
