"""Thousands of viewers on bare sockets, cheap enough to leave the server a core of its own."""

import selectors
import socket
import time
from multiprocessing.connection import Connection

from websockets.utils import generate_key

_BUFFER = bytearray(2**20)


class Crowd:
    def __init__(self, port: int, size: int) -> None:
        self._port, self._size = port, size
        self._selector = selectors.DefaultSelector()
        self._sockets: list[socket.socket] = []

    def arrive(self, path: str, first_words: bytes = b'"heartbeat"') -> None:
        """All dial at once. Returns when each has been brought up to date."""
        request = (
            f"GET {path} HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n"
            f"Connection: Upgrade\r\nSec-WebSocket-Key: {generate_key()}\r\n"
            "Sec-WebSocket-Version: 13\r\n\r\n"
        ).encode()
        for _ in range(self._size):
            viewer = socket.create_connection(("127.0.0.1", self._port))
            viewer.sendall(request)
            self._selector.register(viewer, selectors.EVENT_READ)
            self._sockets.append(viewer)
        self.hear(first_words)

    def hear(self, words: bytes) -> list[float]:
        """The time at which each viewer read `words`."""
        heard: dict[object, float] = {}
        while len(heard) < self._size:
            ready = self._selector.select(timeout=60)
            if not ready:
                raise TimeoutError(f"only {len(heard)} viewers heard {words!r}")
            for key, _ in ready:
                size = key.fileobj.recv_into(_BUFFER)  # type: ignore[union-attr]
                if not size:
                    raise ConnectionError("a viewer was turned away")
                if _BUFFER.rfind(words, 0, size) >= 0:
                    heard.setdefault(key.fileobj, time.time())
        return list(heard.values())

    def leave(self) -> None:
        for viewer in self._sockets:
            self._selector.unregister(viewer)
            viewer.close()
        self._sockets.clear()


def reconnect(port: int, size: int, path: str, orders: Connection) -> None:
    """In a process of its own: arrive; then, on an order, all drop and dial again."""
    crowd = Crowd(port, size)
    crowd.arrive(path)
    orders.send("here")
    orders.recv()
    began = time.time()
    crowd.leave()
    crowd.arrive(path)
    orders.send(time.time() - began)
    orders.recv()


def bare_server(size: int, orders: Connection) -> None:
    """The floor, in a process of its own: each order goes to every viewer with one `send`."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    orders.send(listener.getsockname()[1])
    viewers = [listener.accept()[0] for _ in range(size)]
    for viewer in viewers:
        viewer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while frame := orders.recv_bytes():
        for viewer in viewers:
            viewer.send(frame)
