import numpy as np
import pytest

from replay.simulator import simulate
from stream_app.tennis.chain import match_chance
from stream_app.tennis.formats import parse_format
from tests.study.season import walk_of


@pytest.mark.parametrize("code", ["tour", "college", "SET3-S:6/TB7-F:6", "SET1-S:TB10"])
def test_replays_are_whole_matches_won_as_often_as_the_chain_says(scores, code):
    match, count = simulate(1, format=code), 4_000
    openings = np.full(count, walk_of(scores, match)[0, 0])
    walks = scores.play(openings, np.tile([0.64, 0.6], (count, 1)), np.random.default_rng(0))

    servers = scores.second_serves(walks.score) + 1
    winners = np.where(walks.won, servers, 3 - servers)
    last = slice(*walks.bounds[-2:])
    again = scores.follow(match.start.format, zip(servers[last], winners[last], strict=True))
    assert again[:, 0].tolist() == walks.score[last].tolist()
    expected = match_chance(parse_format(code), 0.64, 0.6)
    assert np.mean(winners[walks.bounds[1:] - 1] == 1) == pytest.approx(expected, abs=0.025)


def test_only_a_whole_match_can_be_followed(scores):
    match = simulate(2)
    points = [(point.server, point.winner) for point in match.points]
    assert len(scores.follow(match.start.format, points)) == len(points)
    assert scores.follow(match.start.format, points[:-1]) is None
    assert scores.follow(match.start.format, [*points, (1, 1)]) is None
