"""Sends JSON Lines of input messages to Kafka.

python produce.py 127.0.0.1:9092 < match.jsonl
"""

import asyncio
import json
import sys

from aiokafka import AIOKafkaProducer


async def main(servers):
    async with AIOKafkaProducer(bootstrap_servers=servers, enable_idempotence=True) as producer:
        for line in filter(bytes.strip, sys.stdin.buffer):
            key = json.loads(line)["match_id"].encode()
            await producer.send_and_wait("matchflow.points", line, key)


asyncio.run(main(sys.argv[1]))
