"""One connection, and what keeps it from holding up the others."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import Any

from websockets.asyncio.server import ServerConnection
from websockets.protocol import State

from stream_app.gateway import metrics
from stream_app.gateway.web import Asked

MAX_BACKLOG_BYTES = 32 * 2**20
MAX_SECONDS_BEHIND = 20.0
MAX_WAITING_BYTES = 128 * 1024
# Room above the limit in which to answer /healthz, and to tell viewers why they are refused.
SPARE_CONNECTIONS = 200
EVENTS_PER_TURN = 6


class Door:
    """Counts connections, and lets their handshakes and farewells through a few at a time.

    Left to itself the event loop serves every ready socket before it looks at Kafka again. With
    thousands arriving or leaving together, that stops every match for seconds.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.connections = 0
        self._queue: deque[tuple[Callable[..., None], tuple[Any, ...]]] = deque()

    @property
    def is_full(self) -> bool:
        return self.connections > self.limit

    def in_turn(self, action: Callable[..., None], *arguments: Any) -> None:
        if not self._queue:
            asyncio.get_running_loop().call_soon(self._turn)
        self._queue.append((action, arguments))

    def _turn(self) -> None:
        loop = asyncio.get_running_loop()
        for _ in range(min(EVENTS_PER_TURN, len(self._queue))):
            action, arguments = self._queue.popleft()
            loop.call_soon(action, *arguments)
        if self._queue:
            loop.call_soon(self._turn)


class Connection(ServerConnection):
    """`jumps_the_queue` is for scorers and coaches: they are few, and what they say is urgent."""

    asked: Asked

    def __init__(self, door: Door, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.jumps_the_queue = False
        self._door = door
        self._waiting_bytes = 0
        self._behind_since = 0.0

    def write(self, data: bytes) -> None:
        """Send frames that are ready for the wire. Never waits: a slow reader is cut off."""
        if self.protocol.state is not State.OPEN or self.transport.is_closing():
            return
        if self.paused and (
            monotonic() - self._behind_since > MAX_SECONDS_BEHIND
            or self.transport.get_write_buffer_size() > MAX_BACKLOG_BYTES
        ):
            self.cut_off()
        else:
            self.transport.write(data)

    def cut_off(self) -> None:
        if not self.transport.is_closing():
            metrics.CUT_OFF.inc()
            self.transport.abort()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._behind_since = monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._door.connections += 1
        if self._door.connections > self._door.limit + SPARE_CONNECTIONS:
            self.transport.abort()

    def data_received(self, data: bytes) -> None:
        if self.jumps_the_queue and not self._waiting_bytes:
            super().data_received(data)
            return
        self._waiting_bytes += len(data)
        if self._waiting_bytes > MAX_WAITING_BYTES and not self.jumps_the_queue:
            self.transport.abort()
        else:
            self._door.in_turn(self._read, data)

    def eof_received(self) -> bool:  # type: ignore[override]
        self._door.in_turn(self._read_eof)
        return True  # the transport stays open until its turn

    def connection_lost(self, exc: Exception | None) -> None:
        self._door.connections -= 1
        self._door.in_turn(super().connection_lost, exc)

    def _read(self, data: bytes) -> None:
        self._waiting_bytes -= len(data)
        if not self.transport.is_closing():
            super().data_received(data)

    def _read_eof(self) -> None:
        if not self.transport.is_closing():
            super().eof_received()
            self.transport.close()
