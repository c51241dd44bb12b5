"""Sends JSON Lines of input messages, and prints what became of each. Safe to run again.

MATCHFLOW_TOKEN=... python feed.py ws://127.0.0.1:8765 < match.jsonl
"""

import json
import os
import sys

from websockets.sync.client import connect

headers = {"Authorization": f"Bearer {os.environ['MATCHFLOW_TOKEN']}"}
with connect(f"{sys.argv[1]}/ws/score", additional_headers=headers, max_queue=None) as socket:
    for line in filter(str.strip, sys.stdin):
        socket.send(line)
        reply = next(f for f in map(json.loads, socket) if f["type"] in ("ack", "refused"))
        print(reply["seq"], reply.get("outcome") or f"{reply['code']}: {reply['reason']}")
