"""Everything the worker writes to Kafka, and whether it has arrived."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaProducer

from stream_app.kafka import topics
from stream_app.kafka.cluster import Cluster
from stream_app.worker import internals
from stream_app.worker.records import Outgoing

PROMPT = (topics.UPDATES, topics.ALERTS, topics.STATUS, topics.REJECTED, topics.PULSES)
# Large or synced to disk, so these have a connection of their own, where no update waits for them.
BULK = (topics.ARCHIVE, topics.CHANGELOG)
BULK_LINGER_MS = 100

BATCH_BYTES = 900_000  # brokers take a million by default
OVERDUE = 5.0


class KafkaOutbox:
    """`fail` hears of a send that failed for good. Nothing may be acknowledged after that."""

    def __init__(
        self, producers: dict[str, AIOKafkaProducer], fail: Callable[[BaseException], None]
    ) -> None:
        self._producers = producers
        self._fail = fail
        self._failure: BaseException | None = None
        self._queued_at: dict[asyncio.Future[Any], float] = {}

    def send(self, topic: str, partition: int, records: Iterable[Outgoing]) -> None:
        for delivery in internals.append(self._producers[topic], topic, partition, records):
            self._queued_at[delivery] = time.monotonic()
            delivery.add_done_callback(self._arrived)

    async def delivered(self) -> None:
        if self._queued_at:
            await asyncio.wait(self._queued_at)
        if self._failure:
            raise self._failure

    async def room(self) -> None:
        while self.is_overdue or internals.backlog(self._producers[topics.UPDATES]) > 1:
            await asyncio.wait(self._queued_at, return_when=asyncio.FIRST_COMPLETED)

    @property
    def is_overdue(self) -> bool:
        oldest = next(iter(self._queued_at.values()), None)
        return oldest is not None and time.monotonic() - oldest > OVERDUE

    def _arrived(self, delivery: asyncio.Future[Any]) -> None:
        del self._queued_at[delivery]
        if error := delivery.exception():
            self._failure = error
            self._fail(error)


@asynccontextmanager
async def open_outbox(
    cluster: Cluster, fail: Callable[[BaseException], None]
) -> AsyncIterator[KafkaOutbox]:
    async with (
        cluster.producer(max_batch_size=BATCH_BYTES) as prompt,
        cluster.producer(max_batch_size=BATCH_BYTES, linger_ms=BULK_LINGER_MS) as bulk,
    ):
        producers = dict.fromkeys(PROMPT, prompt) | dict.fromkeys(BULK, bulk)
        for topic, producer in producers.items():
            await producer.partitions_for(topic)
        yield KafkaOutbox(producers, fail)
