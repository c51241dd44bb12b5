"""Kafka and the gateway fail, and the changelog is compacted."""

import pytest

from stream_app.kafka import topics
from stream_app.kafka.cluster import ROLE_WAIT
from tests.faults import scenarios
from tests.faults.brokers import EAGER_CLEANER, brokers, compact_changelog
from tests.faults.rig import QUICK, Broadcast, healthy, live_matches
from tests.stack import Roles, empty_topics


@pytest.fixture(scope="module")
def fragile(tmp_path_factory):
    with brokers(tmp_path_factory.mktemp("fragile"), settings=EAGER_CLEANER) as (cluster, [broker]):
        yield cluster, broker


@pytest.fixture
async def roles(fragile, tmp_path):
    cluster, _ = fragile
    await cluster.reach(ROLE_WAIT)
    await empty_topics(cluster)
    with Roles(cluster, tmp_path, QUICK) as roles:
        yield roles


async def test_a_compacted_changelog_gives_the_newest_state_whatever_was_written_last(roles):
    cluster = roles.cluster
    worker, gateway = roles.start("worker"), roles.start("gateway")
    await healthy(worker, gateway)
    async with Broadcast(cluster, gateway, live_matches(12)) as broadcast:
        await broadcast.play(240)
        await broadcast.seen()
        worker.stop()
        stale = await cluster.read(topics.CHANGELOG)

        worker = roles.start("worker")
        await broadcast.play(240)
        await broadcast.seen()
        worker.stop()

        async with cluster.producer() as sleeper:  # what the first would write, had it only slept
            for record in stale:
                await sleeper.send(topics.CHANGELOG, record.value, record.key, record.partition)
        written = await cluster.read(topics.CHANGELOG)
        assert len(await compact_changelog(cluster)) == 2 * 12 < len(written)

        roles.start("worker")
        await broadcast.play()


async def test_a_killed_broker_and_a_killed_gateway_change_nothing(roles, fragile):
    worker, gateway = roles.start("worker"), roles.start("gateway")
    await healthy(worker, gateway)
    async with Broadcast(roles.cluster, gateway, live_matches(30)) as broadcast:
        async with broadcast.playing():
            await broadcast.flowing()
            await scenarios.kill_broker(broadcast, fragile[1], roles)
            await scenarios.kill_gateway(broadcast, roles, gateway)
        await broadcast.play()
    await healthy(worker)
