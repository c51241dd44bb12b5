"""A match at one moment, packed into a row so that a batch of them is one NumPy array.

Rows are from the side of whoever serves next, which is why swapping the players mirrors every
forecast exactly.
"""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from stream_app.engine.play import Play
from stream_app.engine.recent import WINDOW
from stream_app.engine.tables import Rows, tables_for
from stream_app.tennis.scoring import Position

Situations = NDArray[np.void]

_SCORE_FIELDS = [
    "server",
    "sets_lead",
    "sets_played",
    "games_lead",
    "games_played",
    "points_for",
    "points_against",
    "tiebreak",
    "break_point",
]
_PLAY_FIELDS = [
    "prior_level",
    "level_spread",
    "edge_spread",
    "recorded",
    "rally",
    "elapsed",
    "holder",
    "prior_edge",
    "served",
    "serves_won",
    "received",
    "serves_won_against",
    "on_top",
    "under",
    "momentum",
    "streak",
    "extra_distance",
    "speed_change",
    "speed_change_against",
]
DTYPE = np.dtype(
    [("rows", "i4", len(Rows._fields))]
    + [(name, "f4") for name in _SCORE_FIELDS + _PLAY_FIELDS]
    + [("window", "u1", WINDOW)]
)
_pack_score = struct.Struct(f"={len(Rows._fields)}i{len(_SCORE_FIELDS)}f").pack
_pack = struct.Struct(f"={DTYPE.fields['prior_level'][1]}s{len(_PLAY_FIELDS)}f{WINDOW}s").pack  # type: ignore[index]


def situation(play: Play) -> bytes:
    now, momentum, shots = play.board.position, play.momentum, play.shots
    level, edge, level_spread, edge_spread = play.baseline
    if now.memo is None:
        now.memo = _score_part(now)
    if now.server == 1:
        return _pack(
            now.memo, level, level_spread, edge_spread,
            shots.recorded, shots.rally, shots.elapsed, momentum.holder or 0,
            edge, play.served1, play.serves_won1, play.served2, play.serves_won2,
            momentum.top1, momentum.top2, momentum.value, play.streak,
            shots.extra_distance1, shots.speed1.change, shots.speed2.change, play.window,
        )  # fmt: skip
    return _pack(
        now.memo, level, level_spread, edge_spread,
        shots.recorded, shots.rally, shots.elapsed, momentum.holder or 0,
        -edge, play.served2, play.serves_won2, play.served1, play.serves_won1,
        momentum.top2, momentum.top1, -momentum.value, -play.streak,
        -shots.extra_distance1, shots.speed2.change, shots.speed1.change, play.window,
    )  # fmt: skip


def situations(rows: Iterable[bytes]) -> Situations:
    return np.frombuffer(b"".join(rows), DTYPE)


def _score_part(now: Position) -> bytes:
    score = now.score if now.score.server == 1 else now.score.mirrored()
    rows = Rows(0, 0, 0, 0) if now.winner else tables_for(now.format.code).rows(score)
    return _pack_score(
        *rows,
        now.score.server,
        score.sets1 - score.sets2,
        score.sets1 + score.sets2,
        score.games1 - score.games2,
        score.games1 + score.games2,
        score.points1,
        score.points2,
        now.in_tiebreak,
        bool(now.break_point),
    )
