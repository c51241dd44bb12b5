import math
import random

import pytest

from stream_app.tennis.calls import read_score
from stream_app.tennis.chain import Chain, match_chance
from stream_app.tennis.formats import parse_format
from stream_app.tennis.scoring import Scoreboard
from tests.tennis.formats import FORMATS

SERVE1, SERVE2 = 0.68, 0.63


def next_winner(board, rng):
    chance = SERVE1 if board.position.server == 1 else 1 - SERVE2
    return 1 if rng.random() < chance else 2


def play_out(board, rng):
    """Whether player 1 won the game in play, the set in play, and the match."""
    game = the_set = None
    while not board.position.winner:
        winner = next_winner(board, rng)
        game = game or (winner if board.position.ends_game(winner) else None)
        the_set = the_set or (winner if board.position.finished_set(winner) else None)
        board.play(winner)
    return game == 1, the_set == 1, board.position.winner == 1


@pytest.mark.parametrize("code", FORMATS)
def test_the_chain_agrees_with_simulation(code):
    rng, fmt, runs = random.Random(code), parse_format(code), 1500
    board = Scoreboard.opening(fmt, 2)
    for _ in range(3):
        board.play(2)
    results = [play_out(Scoreboard(board.position), rng) for _ in range(runs)]
    exact = Chain(fmt, SERVE1, SERVE2).chances(board.position.score)
    for chance, won in zip(exact, zip(*results, strict=True), strict=True):
        assert abs(sum(won) / runs - chance) < 4 * math.sqrt(chance * (1 - chance) / runs)


@pytest.mark.parametrize("code", FORMATS)
def test_each_chance_is_the_mean_of_the_next_two(code):
    rng, fmt = random.Random(code), parse_format(code)
    chain = Chain(fmt, SERVE1, SERVE2)

    def p_match(board):
        now = board.position
        return float(now.winner == 1) if now.winner else chain.chances(now.score)[2]

    for _ in range(8):
        board = Scoreboard.opening(fmt, 1)
        while not board.position.winner:
            won, lost = Scoreboard(board.position), Scoreboard(board.position)
            won.play(1)
            lost.play(2)
            point = SERVE1 if board.position.server == 1 else 1 - SERVE2
            assert p_match(board) == pytest.approx(
                point * p_match(won) + (1 - point) * p_match(lost), abs=1e-12
            )
            board.play(next_winner(board, rng))


def test_a_hold_has_its_textbook_chance():
    fmt = parse_format("tour")
    game, _, _ = Chain(fmt, 0.6, 0.6).chances(Scoreboard.opening(fmt, 1).position.score)
    assert game == pytest.approx(0.735729, abs=1e-6)


def test_a_marathon_set_is_the_same_contest_as_five_all():
    fmt = parse_format("SET1-S:6")
    chain = Chain(fmt, SERVE1, SERVE2)
    late, early = (read_score(fmt, [games], ("15", "30"), 1) for games in [(68, 69), (5, 6)])
    assert chain.chances(late.position.score) == chain.chances(early.position.score)


def test_the_better_player_gains_from_a_longer_match():
    three, five = (match_chance(parse_format(name), SERVE1, SERVE2) for name in ("tour", "slam"))
    assert 0.5 < three < five
