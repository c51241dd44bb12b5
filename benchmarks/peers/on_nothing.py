"""The floor: a bare copy loop, with no engine or state, writing an update's worth of bytes."""

import sys
from pathlib import Path

from confluent_kafka import Consumer, Producer

from stream_app.kafka import topics

UPDATE_BYTES = 900

settings = {"bootstrap.servers": sys.argv[1], "socket.nagle.disable": True}
fetching = {"auto.offset.reset": "earliest", "fetch.queue.backoff.ms": 10}
consumer = Consumer({**settings, **fetching, "group.id": Path(sys.argv[2]).name})
producer = Producer({**settings, "linger.ms": 0, "queue.buffering.max.messages": 0})
consumer.subscribe([topics.POINTS])
while True:
    if first := consumer.poll(1):
        for record in [first, *consumer.consume(2048, 0)]:
            producer.produce(topics.UPDATES, record.value().ljust(UPDATE_BYTES), record.key())
        producer.poll(0)
