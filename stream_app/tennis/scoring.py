"""Scoring: from one position to the next, with the serving order.

>>> board = Scoreboard.opening(parse_format("tour"), first_server=1)
>>> for winner in (1, 1, 1, 1, 2):
...     board.play(winner)
>>> str(board), board.position.score.server
('1-0 0-15', 2)
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from weakref import WeakValueDictionary

from stream_app.tennis.formats import Format, Race, parse_format

Player = Literal[1, 2]
FinishedSet = tuple[int, int, int | None]
"""Games, and the loser's tiebreak points if there was one. A match tiebreak is its points."""

PLAYERS: tuple[Player, Player] = (1, 2)
CALLS = ("0", "15", "30", "40", "AD")
BOTH = 3


def other(player: Player) -> Player:
    return 2 if player == 1 else 1


class Score(NamedTuple):
    """Counts, and who serves next. In a game, deuce is always 3-3 and advantage 4-3."""

    sets1: int
    sets2: int
    games1: int
    games2: int
    points1: int
    points2: int
    server: Player

    def mirrored(self) -> Score:
        sets1, sets2, games1, games2, points1, points2, server = self
        return Score(sets2, sets1, games2, games1, points2, points1, other(server))


def is_race_won(race: Race, points1: int, points2: int) -> bool:
    return max(points1, points2) >= race.target and abs(points1 - points2) >= race.margin


def server_in_race(race: Race, opener: Player, points_played: int) -> Player:
    """Who serves after `points_played`, given who opened; also who opened, given who serves."""
    return other(opener) if race.tiebreak and points_played % 4 in (1, 2) else opener


class Step(NamedTuple):
    """Where one point leads, and what it settles."""

    score: Score
    ends_game: bool
    finished_set: FinishedSet | None
    changeover: bool


def step(fmt: Format, score: Score, winner: Player) -> Step:
    rules = fmt.rules(score.sets1 + score.sets2)
    race = rules.race(score.games1, score.games2)
    opener = server_in_race(race, score.server, score.points1 + score.points2)
    points1, points2 = score.points1 + (winner == 1), score.points2 + (winner == 2)

    if not is_race_won(race, points1, points2):
        if not race.tiebreak and points1 == points2 == 4:
            points1 = points2 = 3
        server = server_in_race(race, opener, points1 + points2)
        return Step(Score(*score[:4], points1, points2, server), False, None, False)

    after = after_game(fmt, Score(*score[:4], 0, 0, opener), winner)
    if played := after.games1 + after.games2:
        return Step(after, True, None, changeover=played % 2 == 1 and played > 1)
    if rules.tiebreak_at == 0:
        return Step(after, True, (points1, points2, None), changeover=True)
    games = (score.games1 + (winner == 1), score.games2 + (winner == 2))
    loser_points = min(points1, points2) if race.tiebreak else None
    return Step(after, True, (*games, loser_points), changeover=True)


def after_game(fmt: Format, opening: Score, winner: Player) -> Score:
    """From the score at which a game or tiebreak opens to the one at which the next does."""
    sets1, sets2, games1, games2, _, _, opener = opening
    games1, games2 = games1 + (winner == 1), games2 + (winner == 2)
    if fmt.rules(sets1 + sets2).is_won(games1, games2):
        return Score(sets1 + (winner == 1), sets2 + (winner == 2), 0, 0, 0, 0, other(opener))
    return Score(sets1, sets2, games1, games2, 0, 0, other(opener))


def match_winner(fmt: Format, score: Score) -> Player | None:
    return 1 if score.sets1 == fmt.sets_to_win else 2 if score.sets2 == fmt.sets_to_win else None


class Position:
    """A score in a format, with all that follows from it worked out once. Get one from `position`.

    `steps[winner - 1]` is where a point leads; a finished match has no steps. `break_point`,
    `set_point` and `match_point` name who holds one: 1, 2, `BOTH` at a deciding point, or None.
    `memo` is for the engine, which would otherwise look the position up again on every point.
    """

    __slots__ = (
        "__weakref__",
        "_after",
        "break_point",
        "calls",
        "format",
        "match_point",
        "memo",
        "race",
        "score",
        "server",
        "set_point",
        "steps",
        "winner",
    )

    def __init__(self, fmt: Format, score: Score) -> None:
        self.format = fmt
        self.score = score
        self.server = score.server
        self.memo: Any = None
        self._after: list[Move | None] = [None, None, None]
        self.winner = match_winner(fmt, score)
        self.race = fmt.rules(score.sets1 + score.sets2).race(score.games1, score.games2)
        points = (score.points1, score.points2)
        self.calls = tuple(str(n) if self.race.tiebreak else CALLS[n] for n in points)
        self.steps = () if self.winner else (step(fmt, score, 1), step(fmt, score, 2))
        self.break_point = _holder(
            to.ends_game and player != score.server and not self.race.tiebreak
            for player, to in enumerate(self.steps, 1)
        )
        self.set_point = _holder(to.finished_set for to in self.steps)
        self.match_point = _holder(match_winner(fmt, to.score) for to in self.steps)

    @property
    def in_tiebreak(self) -> bool:
        return self.race.tiebreak and not self.winner

    def after(self, winner: Player) -> Move:
        """The next position, the set that the point finishes, and whether players then sit."""
        move = self._after[winner]
        if move is None:
            score, _, finished_set, changeover = self.steps[winner - 1]
            move = self._after[winner] = position(self.format.code, score), finished_set, changeover
        return move

    def served_by(self, server: Player) -> Position:
        return position(self.format.code, self.score._replace(server=server))


Move = tuple[Position, FinishedSet | None, bool]


def _holder(holds: Iterable[object]) -> int | None:
    return sum(player for player, held in enumerate(holds, 1) if held) or None


_in_use: WeakValueDictionary[tuple[str, Score], Position] = WeakValueDictionary()


@lru_cache(maxsize=60_000)
def position(format_code: str, score: Score) -> Position:
    """There is never more than one for a score, so positions compare by identity."""
    found = _in_use.get((format_code, score))
    if found is None:
        found = _in_use[format_code, score] = Position(parse_format(format_code), score)
    return found


@dataclass(slots=True)
class Scoreboard:
    """A match's score so far."""

    position: Position
    sets: tuple[FinishedSet, ...] = ()

    @classmethod
    def opening(cls, fmt: Format, first_server: Player) -> Scoreboard:
        return cls(position(fmt.code, Score(0, 0, 0, 0, 0, 0, first_server)))

    def play(self, winner: Player) -> bool:
        """Score one point of a match that is not over. True if a changeover follows."""
        self.position, finished_set, changeover = self.position.after(winner)
        if finished_set:
            self.sets += (finished_set,)
        return changeover

    def shows_the_same_as(self, board: Scoreboard) -> bool:
        """Whether sets, games and points agree, whoever serves and however tiebreaks went."""
        return self.position.score[:-1] == board.position.score[:-1] and (
            self.games_by_set() == board.games_by_set()
        )

    def games_by_set(self) -> list[tuple[int, int]]:
        """The games of each finished set, a match tiebreak counting as one."""
        rules = self.position.format.rules
        return [
            (int(a > b), int(b > a)) if rules(number).tiebreak_at == 0 else (a, b)
            for number, (a, b, _) in enumerate(self.sets)
        ]

    def with_tiebreaks_of(self, known: Scoreboard) -> Scoreboard:
        """This score, with the tiebreak points that `known` has for sets on which they agree."""
        sets = list(self.sets)
        pairs = zip(self.games_by_set(), known.games_by_set(), strict=False)
        for number, (games, known_games) in enumerate(pairs):
            if games == known_games == sets[number][:2]:
                sets[number] = known.sets[number]
        return Scoreboard(self.position, tuple(sets))

    def __str__(self) -> str:
        now = self.position
        parts = [sets_text(self.sets)] if self.sets else []
        if not now.winner:
            parts.append(f"{now.score.games1}-{now.score.games2}")
            if now.score.points1 or now.score.points2:
                parts.append("-".join(now.calls))
        return " ".join(parts)


def sets_text(sets: Iterable[FinishedSet]) -> str:
    """Finished sets as they are written, from player 1's side: `1-6 7-6(6)`."""
    return " ".join(f"{a}-{b}" + ("" if lost is None else f"({lost})") for a, b, lost in sets)
