"""Every use of a private part of Faust or aiokafka. Both are pinned to exact versions for it.

Stock Faust drops what it fetched around a recovery, spends about 150 µs on each record, and hands
each fetch across a thread. Here one task for each assignment reads the changelog and then the
input, on the agent's own loop, and a whole fetch is one event.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.consumer.fetcher import PartitionRecords
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.errors import CommitFailedError, IllegalStateError
from faust.tables.manager import TableManager
from faust.tables.recovery import Recovery
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from faust.types.tuples import Message

from stream_app.kafka import topics
from stream_app.kafka.cluster import REQUEST_TIMEOUT, Cluster
from stream_app.worker import metrics
from stream_app.worker.records import Outgoing, Share

RECORDS_AN_EVENT = 2_048
FETCH_WAIT = 0.1  # other requests queue behind a fetch that is waiting for records
HEARTBEAT = 0.5
SILENCE = 3.0

# Faust's services log each start and stop under the module that subclasses them.
logging.getLogger(__name__).setLevel(logging.ERROR)
# A new cluster makes its coordinator when first asked for it, and aiokafka asks again.
logging.getLogger("aiokafka.consumer.group_coordinator").addFilter(
    lambda record: not record.msg.startswith("Group Coordinator Request failed")
)


@dataclass(frozen=True)
class Membership:
    """How this worker joins the group."""

    cluster: Cluster
    session_timeout: float
    instance: str | None


class App(faust.App):
    """Awaits `room` before each event, so that a slow broker holds the input back."""

    def __init__(self, membership: Membership, room: Callable[[], Awaitable[None]]) -> None:
        super().__init__(
            topics.GROUP,
            loop=asyncio.get_running_loop(),
            monitor=faust.Sensor(),  # type: ignore[arg-type]
            TableManager=_Tables,
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.membership = membership
        self.room = room
        self.boot_strategy.enable_kafka_producer = False  # its sends cannot be awaited in bulk
        # The parser's own record has all that we need; aiokafka's copy of it costs more than ours.
        PartitionRecords._consumer_record = lambda _self, _partition, record: record

    def _new_transport(self) -> Any:
        return _Transport(self.conf.broker_consumer, self, loop=self.loop)

    def _create_directories(self) -> None:
        """Nothing is kept on disk."""

    async def _producer_flush(self, logger: Any) -> None:
        """Faust's producer is not running."""

    async def failure(self) -> BaseException:
        """Wait for a crash, after which Faust would neither work nor exit."""
        await self._crashed.wait()
        return self.crash_reason or RuntimeError("Faust crashed")

    @property
    def input(self) -> "Input":
        return Input(self.consumer._thread._ensure_consumer())  # type: ignore[attr-defined]


class Undecoded(faust.Schema):  # type: ignore[type-arg]
    """An event's value is its list of shares, as fetched."""

    def compile(self, app: Any, **_: Any) -> Any:
        async def decode(message: Message, **_: Any) -> Any:
            return app.create_event(None, message.value, None, message)

        return decode


class Input:
    """This worker's hold on the input topic, until the next rebalance."""

    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self._consumer = consumer
        self._fetcher = consumer._fetcher
        self._assignment = consumer._subscription.subscription.assignment
        self._input = {tp for tp in self._assignment.tps if tp.topic == topics.POINTS}
        self._changelog = self._assignment.tps - self._input
        self.partitions = sorted(tp.partition for tp in self._input)

    async def restore(self, table: Any) -> None:
        """Read the changelog to its end. The input's positions were committed before that."""
        consumer = self._consumer
        consumer.pause(*self._input)
        for tp, end in (await consumer.end_offsets(self._changelog)).items():
            while await consumer.position(tp) < max(end, consumer.highwater(tp) or 0):
                fetched = await self._fetcher.fetched_records(self._changelog, FETCH_WAIT)
                for records in fetched.values():
                    for record in records:
                        if record.value is None:
                            table.pop(record.key, None)
                        else:
                            table[record.key] = record.value
                await asyncio.sleep(0)
        consumer.pause(*self._changelog)
        consumer.resume(*self._input)

    async def fetch(self) -> list[Share]:
        """Whatever has arrived, evenly from each partition: the engine is fastest on a mix."""
        fetcher = self._fetcher
        while not (ready := self._input.intersection(fetcher._records)):
            await fetcher._create_fetch_waiter()
        shares = []
        for tp in ready:
            state = self._assignment.state_value(tp)
            start = state._position
            fetched = await fetcher.fetched_records((tp,), 0, RECORDS_AN_EVENT // len(ready))
            if start is not None and state.has_valid_position:
                shares.append(Share(tp.partition, start, state.position, fetched.get(tp, ())))
        return shares

    async def commit(self, positions: dict[int, int]) -> None:
        """Kafka refuses this from a worker that has lost its place; the next owner repeats it."""
        offsets = {TopicPartition(topics.POINTS, number): at for number, at in positions.items()}
        try:
            if self._assignment.active:
                await self._consumer.commit(offsets)
        except (CommitFailedError, IllegalStateError):
            pass

    def lags(self) -> dict[int, int]:
        """How far behind we are, on each partition whose leader has answered lately.

        Raises what has ended one of aiokafka's own tasks, which would otherwise go unseen.
        """
        self._consumer._coordinator.check_errors()
        if self._fetcher.error_future.done():
            self._fetcher.error_future.result()
        lags = {}
        for tp in self._input:
            state = self._assignment.state_value(tp)
            heard = time.time() - (state.timestamp or 0) / 1000 < SILENCE
            if state.has_valid_position and (heard or tp in self._fetcher._records):
                lags[tp.partition] = max(0, (state.highwater or 0) - state.position)
        return lags if self._assignment.active else {}


def append(
    producer: AIOKafkaProducer, topic: str, partition: int, records: Iterable[Outgoing]
) -> list[asyncio.Future[Any]]:
    """Add records to a producer's open batch, with no wait and no future for each.

    Returns the deliveries of the batches that this began.
    """
    accumulator, tp = producer._message_accumulator, TopicPartition(topic, partition)
    if accumulator._exception:
        raise accumulator._exception
    waiting = accumulator._batches.get(tp)
    builder = waiting[-1]._builder if waiting else None
    begun = []
    for key, value, timestamp in records:
        while builder is None or builder.append(timestamp=timestamp, key=key, value=value) is None:
            builder = accumulator.create_builder()
            begun.append(accumulator._append_batch(builder, tp).future)
    return begun


def backlog(producer: AIOKafkaProducer) -> int:
    """The most batches that wait to be sent to any one partition."""
    return max(map(len, producer._message_accumulator._batches.values()), default=0)


class _Recovery(Recovery):
    """Faust's own resumes the input, seeks, and then clears its queues of what came between."""

    app: App
    _serving: asyncio.Future[None] | None = None

    def _get_tasks(self) -> Iterable[Any]:
        return ()

    async def crash(self, reason: BaseException) -> None:
        self.app._crash(reason)  # unlogged, since the worker ends by raising it

    async def on_rebalance(self, *_: Any) -> None:
        self._serving = self.add_future(self._serve(self.app.input))

    def on_partitions_revoked(self, revoked: set[TP]) -> None:
        if self._serving:
            self._serving.cancel()

    async def _serve(self, source: Input) -> None:
        app, generation = self.app, self.app.consumer_generation_id
        (table,) = self.tables.values()
        with source._consumer._subscription.fetch_context():
            began = time.monotonic()
            table.data.clear()
            await source.restore(table.data)
            await table.call_recover_callbacks()
            metrics.RECOVERY.set(time.monotonic() - began)
            self.completed.set()
            app.flow_control.resume()
            app.on_rebalance_end()
            while True:
                await app.room()
                if shares := await source.fetch():
                    await app.consumer.callback(_event(shares, generation))  # type: ignore[attr-defined]
                await asyncio.sleep(0)


def _event(shares: list[Share], generation: int) -> Message:
    partition, offset, *_ = shares[0]
    value: Any = shares
    return Message(
        topics.POINTS, partition, offset, 0, 0, None, None, value, None, generation_id=generation
    )


class _Tables(TableManager):
    async def on_start(self) -> None:
        """As Faust's, less a second of sleep."""
        self._recovery = _Recovery(self.app, self, beacon=self.beacon, loop=self.loop)
        await self._update_channels()
        await self._recovery.start()


class _OnOurLoop(driver.AIOKafkaConsumerThread):
    """Faust's consumer thread, without the thread."""

    app: App
    wait_for_shutdown = False

    def _get_tasks(self) -> Iterable[Any]:
        return ()

    async def start(self) -> None:
        await self._default_start()

    async def call_thread(self, fun: Any, *args: Any, **kwargs: Any) -> Any:
        result = fun(*args, **kwargs)
        return await result if asyncio.iscoroutine(result) else result

    async def on_stop(self) -> None:
        if self._consumer and self._consumer._coordinator:
            self._consumer._coordinator._group_instance_id = None  # or it would not leave
            await self._consumer.stop()

    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> AIOKafkaConsumer:
        membership = self.app.membership
        rebalance_timeout = membership.session_timeout + 4
        request_timeout = max(REQUEST_TIMEOUT, rebalance_timeout + 5)
        return AIOKafkaConsumer(
            **membership.cluster.client_options() | {"request_timeout_ms": _ms(request_timeout)},
            group_id=topics.GROUP,
            group_instance_id=membership.instance,
            # Ranges give a partition of the input and its changelog to the same worker.
            partition_assignment_strategy=[RangePartitionAssignor],
            session_timeout_ms=_ms(membership.session_timeout),
            rebalance_timeout_ms=_ms(rebalance_timeout),
            heartbeat_interval_ms=_ms(HEARTBEAT),
            fetch_max_wait_ms=_ms(FETCH_WAIT),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
        )


class _Consumer(driver.Consumer):
    """Without Faust's committer: offsets are committed by the checkpoint that covers them."""

    def _get_tasks(self) -> Iterable[Any]:
        return ()

    def _new_consumer_thread(self) -> _OnOurLoop:
        return _OnOurLoop(self, loop=self.loop, thread_loop=self.loop, beacon=self.beacon)


class _Transport(driver.Transport):
    Consumer = _Consumer


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
