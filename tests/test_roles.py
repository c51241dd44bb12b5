import asyncio
import logging
import os
import signal
import subprocess
import sys

import pytest

from stream_app import roles
from tests.stack import free_port, get

ROLE = """
import asyncio
from stream_app import roles

async def main():
    try:
        print("running", flush=True)
        await asyncio.Future()
    finally:
        await asyncio.sleep(0.05)
        print("cleaned up")

roles.run("role", main)
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "parent"])
def test_a_role_that_is_told_to_stop_cleans_up_and_exits_quietly(how):
    if how != "parent" and os.name == "nt":
        pytest.skip("Windows delivers no such signal")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {roles.SUPERVISED: "1"}
    with subprocess.Popen(
        [sys.executable, "-c", ROLE], env=environment, text=True, **pipes
    ) as role:
        assert role.stdout.readline() == "running\n"
        role.stdin.close() if how == "parent" else role.send_signal(how)
        assert (role.stdout.read(), role.stderr.read(), role.wait()) == ("cleaned up\n", "", 0)


async def test_the_health_port_gives_the_trouble_and_the_metrics():
    port, troubles = free_port(), [None, "no partitions"]

    async def ask(path):
        return await asyncio.to_thread(get, f"http://127.0.0.1:{port}{path}")

    async with roles.health_port(("127.0.0.1", port), troubles.pop):
        assert await ask("/healthz") == (503, "no partitions\n")
        assert await ask("/healthz") == (200, "ok\n")
        assert "# TYPE python_info gauge" in (await ask("/metrics"))[1]
        assert (await ask("/"))[0] == 404


def test_a_library_that_repeats_itself_is_heard_once_a_minute_and_matchflow_always():
    def heard(name):
        repeats = roles.Repeats()
        records = [logging.makeLogRecord({"name": name, "created": t}) for t in (100, 130, 161)]
        return [repeats.filter(record) for record in records]

    assert heard("aiokafka.conn") == [True, False, True]
    assert heard("stream_app.worker") == [True, True, True]
