"""What two cards say about a match, by name."""

from typing import NamedTuple

import numpy as np

from stream_app.ratings.cards import FIRST_ELO, YEAR, Card, Floats, Ints

GROUPS = {
    "rating": ("level", "level_when_unsure", "doubt", "peak", "unknown"),
    "elo": ("elo",),
    "surface": ("surface", "surface_matches", "serve_on_grass", "serve_on_clay"),
    "rank": ("rank", "rank_points", "rank_when_unsure", "rank_trend"),
    "form": ("form", "busy_month", "busy_year"),
    "age": ("youth", "years_past_28"),
    "absence": ("away", "long_away", "retired"),
    "experience": ("matches", "slam_record", "slam_matches"),
    "other": ("home", "height", "serve"),
}
FEATURES = tuple(name for names in GROUPS.values() for name in names)


class Meetings(NamedTuple):
    """Matches about to be played. `cards` is shaped (2, matches, columns).

    `seen` is the day up to which results are known: a gap before it is a player's absence, a gap
    after it only our ignorance. `host` is a `Card.NATION` at a slam and 0 elsewhere.
    """

    cards: Floats
    day: Ints
    seen: Ints
    surface: Ints
    women: Ints
    host: Ints


def features(meetings: Meetings) -> Floats:
    """Player 1's advantage in each of `FEATURES`, shaped (matches, features)."""
    card = np.moveaxis(meetings.cards, -1, 0)
    known = card[Card.DAY] > 0
    slam = meetings.host > 0
    idle = np.maximum(meetings.seen - card[Card.DAY], 0)
    age = np.where(card[Card.BORN] > 0, (meetings.day - card[Card.BORN]) / YEAR, 25)
    doubt = np.sqrt(card[Card.DOUBT])
    rank = np.log(100) - card[Card.LOG_RANK]
    unsure = 1 / (1 + card[Card.BUSY_YEAR] * np.exp(-idle / YEAR) / 10)
    height = np.where(meetings.women, 174, 186)
    each = {
        "level": card[Card.LEVEL],
        "level_when_unsure": card[Card.LEVEL] * unsure,
        "doubt": doubt,
        "peak": card[Card.PEAK],
        "unknown": -np.ones_like(doubt),
        "elo": (card[Card.ELO] - FIRST_ELO) / 400,
        "surface": np.choose(meetings.surface, card[Card.HARD : Card.SLAM]),
        "surface_matches": np.log1p(
            np.choose(meetings.surface, card[Card.ON_HARD : Card.ON_GRASS + 1])
        ),
        "serve_on_grass": card[Card.SERVE] * (meetings.surface == 2),
        "serve_on_clay": card[Card.SERVE] * (meetings.surface == 1),
        "rank": rank,
        "rank_points": card[Card.LOG_POINTS] - np.log(700),
        "rank_when_unsure": rank * unsure,
        "rank_trend": np.tanh(card[Card.RANK_TREND] * np.exp(-idle / 180)),
        "form": card[Card.FORM] * np.exp(-idle / 90),
        "busy_month": np.log1p(card[Card.BUSY_MONTH] * np.exp(-idle / 30)),
        "busy_year": unsure,
        "youth": np.clip(25 - age, 0, 10),
        "years_past_28": np.clip(age - 28, 0, 15),
        "away": np.log1p(np.minimum(idle, 3 * YEAR) / 30),
        "long_away": card[Card.LEVEL] * idle / (idle + 180),
        "retired": card[Card.RETIRED] * np.exp(-idle / 30),
        "matches": np.log1p(card[Card.MATCHES]),
        "slam_record": card[Card.SLAM] * slam,
        "slam_matches": np.log1p(card[Card.SLAM_MATCHES]) * slam,
        "home": slam & (card[Card.NATION] == meetings.host),
        "height": np.where(card[Card.HEIGHT] > 0, card[Card.HEIGHT] - height, 0) / 10,
        "serve": card[Card.SERVE],
    }
    values = np.stack([each[name] for name in FEATURES], axis=-1) * known[..., None]
    advantage: Floats = values[0] - values[1]
    return advantage
