"""Prints a match point by point, through any break in the connection.

python watch.py ws://127.0.0.1:8765 MATCH_ID
"""

import asyncio
import json
import sys
from urllib.parse import urlencode

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException


async def updates(server, match):
    query = {"match": match}
    while True:
        try:
            async with connect(f"{server}/ws?{urlencode(query)}", max_size=None) as socket:
                while True:
                    # A heartbeat comes every 5 s, so silence means a dead line.
                    async with asyncio.timeout(12):
                        frame = json.loads(await socket.recv())
                    for update in (
                        [frame] if frame["type"] == "update" else frame.get("updates", [])
                    ):
                        query |= {"run": update["run"], "after": update["seq"]}
                        yield update
        except (OSError, WebSocketException) as error:
            print(f"dialling again: {error!r}", file=sys.stderr)
            await asyncio.sleep(1)


async def main(server, match):
    async for u in updates(server, match):
        score = f"{u['sets1']}-{u['sets2']} {u['games1']}-{u['games2']}"
        print(f"{score} {u['points1']}-{u['points2']} {u['p_match']:.0%}", flush=True)
        if u["match_winner"]:
            return


asyncio.run(main(*sys.argv[1:]))
