import datetime

from offline_training.study.material import Effort, Material
from offline_training.study.scores import Walks
from replay.simulator import simulate
from stream_app.bundle import load_bundle

SLIGHT = Effort(points=20_000, simulated=120)


def season(count, **options):
    """A simulated match a day."""
    first = datetime.date(2031, 1, 1)
    return [
        simulate(seed, date=first + datetime.timedelta(seed), **options) for seed in range(count)
    ]


def material_of(matches, **options):
    return Material(matches, load_bundle(), effort=SLIGHT, **options)


def walk_of(scores, match):
    return scores.follow(match.start.format, [(p.server, p.winner) for p in match.points])


def walks_of(scores, matches):
    return Walks.of([walk_of(scores, match) for match in matches])
