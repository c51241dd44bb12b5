"""The pre-match model: from two cards to a chance, a serve level and how sure they are."""

from functools import lru_cache

import numpy as np
from msgspec import Struct

from stream_app.ratings.cards import SURFACES, YEAR, Card, Floats
from stream_app.ratings.features import FEATURES, Meetings, features
from stream_app.tennis.chain import match_chance
from stream_app.tennis.formats import parse_format

USUAL_SERVE = np.array([(0.640, 0.615, 0.660), (0.563, 0.545, 0.585)])
"""The share of points won on serve, for men and women, on hard, clay and grass."""

SETTINGS = ("length", "women", "slam", "clay", "grass", "doubt", "serve", "newcomer")
SERVE_TERMS = ("men", "women", "clay", "grass", "slam", "players", "strength")
_FADING_YEARS = 3  # for results older than any that the model was fitted on
_LONGEST_BREAK = 45  # days in which no results is only the calendar


class Dynamics(Struct, frozen=True):
    """How strength moves and how a match reveals it, tuned on 2008-21.

    Spreads are standard deviations. Standing is the log of 100 over a player's rank.
    """

    debut_level: float = 0.11
    debut_per_rank: float = 0.48  # for each unit of standing
    debut_spread: float = 0.31
    level_drift: float = 0.056  # in a year
    youth_drift: float = 0.12  # the extra share of its variance for each year short of the prime
    prime_age: float = 25.0
    growth: float = 0.015  # in a year, for each year short of the prime
    decline: float = 0.0081  # in a year, for each year past it
    rust: float = 0.13  # what a very long absence costs
    rust_days: float = 680.0
    away_doubt: float = 0.15  # the spread that it adds to form
    form_spread: float = 0.082
    form_days: float = 130.0
    hard_spread: float = 0.017
    clay_spread: float = 0.12
    grass_spread: float = 0.086
    slam_spread: float = 0.039
    surface_years: float = 28.0

    # Rank tells of results that the files lack, such as Challengers.
    per_rank: float = 0.45
    rank_offset: float = 0.17
    rank_pull: float = 0.0073  # toward the level of one's rank, at each event
    doubt_pull: float = 0.16  # and more, by variance and months away
    climb: float = 0.17  # for each unit of standing gained while away

    points_share: float = 0.8  # of a margin; the rest is games
    win_bonus: float = 0.057
    saturation: float = 0.23  # a wide gap shows as less than it is
    serve_squeeze: float = 1.2  # and so does one between big servers
    noise: float = 0.45  # of a match of 22 games
    flat_noise: float = 0.37  # the share of it that a longer match does not reduce
    retired_noise: float = 1.4
    slam_noise: float = 0.88


class Coefficients(Struct, frozen=True):
    """For results `stale_years` old. The log odds are weights.features * exp(gains.settings)."""

    stale_years: float
    weights: dict[str, float]
    gains: dict[str, float]


class RatingModel(Struct, frozen=True):
    """All that was fitted, on results before the year `before`."""

    before: int
    dynamics: Dynamics
    coefficients: tuple[Coefficients, ...]
    serve: dict[str, float]

    def __post_init__(self) -> None:
        names = {(tuple(each.weights), tuple(each.gains)) for each in self.coefficients}
        if names != {(FEATURES, SETTINGS)} or tuple(self.serve) != SERVE_TERMS:
            raise ValueError("its coefficients are not those of this version's features")

    def chance(self, meetings: Meetings, length: Floats) -> Floats:
        """Player 1's chance in a format of this `length`; see `format_length`."""
        stale = np.maximum(meetings.day - meetings.seen - _LONGEST_BREAK, 0) / YEAR
        knots = [each.stale_years for each in self.coefficients]
        weights = np.array([list(each.weights.values()) for each in self.coefficients])
        gains = np.array([list(each.gains.values()) for each in self.coefficients])
        at_knots = features(meetings) @ weights.T * np.exp(settings(meetings, length) @ gains.T)
        place = np.interp(stale, knots, range(len(knots)))
        shares = np.maximum(1 - np.abs(place[:, None] - np.arange(len(knots))), 0)
        fading = np.exp(-np.maximum(stale - knots[-1], 0) / _FADING_YEARS)
        chance: Floats = (1 + np.tanh((at_knots * shares).sum(-1) * fading / 2)) / 2
        return chance

    def serve_level(self, meetings: Meetings) -> Floats:
        level: Floats = serve_terms(meetings) @ np.array(list(self.serve.values()))
        return level


def settings(meetings: Meetings, length: Floats) -> Floats:
    """What makes any advantage count for more or less, in the order of `SETTINGS`."""
    cards, surface = meetings.cards, meetings.surface
    each = {
        "length": length,
        "women": meetings.women,
        "slam": meetings.host > 0,
        "clay": surface == SURFACES["clay"],
        "grass": surface == SURFACES["grass"],
        "doubt": 1 - certainty(meetings),
        "serve": 10 * cards[..., Card.SERVE].sum(0),
        "newcomer": (cards[..., Card.DAY] == 0).any(0),
    }
    return np.array([each[name] for name in SETTINGS]).T


def serve_terms(meetings: Meetings) -> Floats:
    """What sets the share of points won on serve, in the order of `SERVE_TERMS`."""
    women, surface, both = meetings.women, meetings.surface, meetings.cards.sum(0)
    style, strength = both[:, Card.SERVE], both[:, Card.LEVEL]
    return np.array(
        [1 - women, women, surface == 1, surface == 2, meetings.host > 0, style, strength]
    ).T


def certainty(meetings: Meetings) -> Floats:
    """From 0 to 1, by how many matches each player has played, and how lately."""
    years = (meetings.day - meetings.cards[..., Card.DAY]) / YEAR
    lately = meetings.cards[..., Card.BUSY_YEAR] * np.exp(-years)
    sure: Floats = (lately / (lately + 4)).mean(0)
    return sure


@lru_cache(maxsize=256)
def format_length(format_text: str) -> float:
    """The log of how much more a small edge is worth in this format than in best of three."""
    ours, usual = (match_chance(parse_format(f), 0.615, 0.605) - 0.5 for f in (format_text, "tour"))
    return float(np.log(ours / usual))


def elo_chance(elo1: Floats, elo2: Floats) -> Floats:
    return 1 / (1 + 10 ** ((elo2 - elo1) / 400))
