"""Heartbeats, sent to a slice of the connections at a time so that no update waits for them."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from stream_app.gateway.frames import Heartbeat, now_ms, wire
from stream_app.gateway.hub import Viewer
from stream_app.messages import encode

PERIOD = 5.0
SLICES = 50
TICK = PERIOD / SLICES


class Heartbeats:
    def __init__(self) -> None:
        self.healthy = False
        self._slices: list[dict[Viewer, int]] = [{} for _ in range(SLICES)]
        self._joining = itertools.cycle(self._slices)
        self._due = itertools.cycle(self._slices)

    @contextmanager
    def beating(self, viewer: Viewer, delay: int = 0) -> Iterator[None]:
        members = next(self._joining)
        members[viewer] = delay
        self._send({viewer: delay})
        try:
            yield
        finally:
            del members[viewer]

    def tick(self, healthy: bool) -> None:
        """Call this every `TICK` seconds."""
        changed, self.healthy = healthy != self.healthy, healthy
        for members in self._slices if changed else [next(self._due)]:
            self._send(members)

    def _send(self, members: dict[Viewer, int]) -> None:
        frames = {
            delay: wire(encode(Heartbeat(time=now_ms(), healthy=self.healthy, delay=delay / 1000)))
            for delay in set(members.values())
        }
        for viewer, delay in members.items():
            viewer.write(frames[delay])
