"""Workers die, come, go and freeze, and viewers see what `analyze` would say."""

import random

from tests.faults import scenarios
from tests.faults.rig import Broadcast, healthy, live_matches, sharing


async def test_kills_joins_and_leaves_in_mid_match_change_nothing(roles):
    rng = random.Random(1)
    workers, gateway = [roles.start("worker"), roles.start("worker")], roles.start("gateway")
    await healthy(gateway)
    async with Broadcast(roles.cluster, gateway, live_matches(30)) as broadcast:
        async with broadcast.playing():
            for _ in range(2):
                await scenarios.kill_one(broadcast, roles, workers, rng)
            await scenarios.leave(broadcast, workers)
        await broadcast.play()
    assert await roles.cluster.read("matchflow.rejected") == []


async def test_a_worker_paused_past_its_session_changes_nothing(roles):
    workers, gateway = [roles.start("worker"), roles.start("worker")], roles.start("gateway")
    await healthy(gateway)
    async with Broadcast(roles.cluster, gateway, live_matches(30)) as broadcast:
        async with broadcast.playing():
            await scenarios.pause(broadcast, workers)
        await scenarios.pause_among_idle_matches(broadcast, workers)
        workers[1].stop()
        await sharing(workers[0])
        await broadcast.play()
