"""Each fault, done to a broadcast in play. Each returns the longest that it kept a point away."""

import asyncio

from tests.faults.rig import healthy, sharing, until
from tests.stack import get


async def kill_one(broadcast, roles, workers, rng):
    """kill -9 at a random moment, while another worker is up. A new one is started at once."""
    await sharing(*workers)
    await asyncio.sleep(rng.random())
    with broadcast.timed() as outage:
        workers.pop(rng.randrange(len(workers))).kill()
        workers.append(roles.start("worker"))
        await broadcast.flowing()
    return outage.seconds


async def join(broadcast, roles, workers):
    with broadcast.timed() as outage:
        workers.append(roles.start("worker"))
        await sharing(*workers)
        await broadcast.flowing()
    return outage.seconds


async def leave(broadcast, workers):
    await sharing(*workers)
    worker = workers.pop(0)
    with broadcast.timed() as outage:
        await asyncio.to_thread(worker.stop)
        await broadcast.flowing()
    assert worker.process.returncode == 0
    return outage.seconds


async def pause(broadcast, workers):
    """Stop a worker until the others have taken its matches, then let it wake."""
    await sharing(*workers)
    with broadcast.timed() as outage:
        workers[0].pause()
        await broadcast.flowing()
        workers[0].resume()
        await sharing(*workers)
    return outage.seconds


async def pause_among_idle_matches(broadcast, workers):
    """The sleeper holds points that it has not stored. Play goes on without it and then rests,
    so no later checkpoint covers up what it writes on waking."""
    await sharing(*workers)
    round_ = len(broadcast.viewers)
    await broadcast.play(round_)
    await broadcast.seen()
    workers[0].pause()
    for _ in range(3):
        await broadcast.play(round_)
        await broadcast.seen()
    await asyncio.sleep(1.5)
    workers[0].resume()
    await sharing(*workers)
    await broadcast.play(round_)
    await broadcast.seen()


async def kill_broker(broadcast, broker, roles):
    """Every role must say that it is ill while Kafka is down, and then mend by itself."""
    broker.child.kill()
    for process in roles.started:
        if process.running:
            await until(lambda url=process.url: get(f"{url}/healthz")[0] != 200, "ill health")
    with broadcast.timed() as outage:
        await asyncio.to_thread(broker.start)
        await broadcast.flowing()
    return outage.seconds


async def kill_gateway(broadcast, roles, gateway):
    """Returns its successor too."""
    with broadcast.timed() as outage:
        gateway.kill()
        gateway = roles.start("gateway", port=gateway.port)
        await broadcast.flowing()
    await healthy(gateway)
    return outage.seconds, gateway
