"""Following every player through the results, with a Kalman filter for each.

A match is a noisy reading of the gap between two players, made of the games, the points and the
result. The less sure a rating is, the further a reading moves it.
"""

from itertools import pairwise

import numpy as np
import polars as pl

from stream_app.ratings.cards import NATIONS, STRENGTHS, YEAR, Card, Floats, Ints
from stream_app.ratings.model import USUAL_SERVE, Dynamics, elo_chance

UNRANKED = 1_000.0
USUAL_RANK, USUAL_POINTS = 100.0, 700.0  # for players from a file that gives no ranks
_SIGNS = np.array([[1.0], [-1.0]])


def track(results: pl.DataFrame, players: Ints, cards: Floats, dynamics: Dynamics) -> Floats:
    """Both players' cards after each result, shaped (2, results, columns).

    `players` is shaped (2, results) and indexes `cards`, which is where each player starts.
    """
    layers = _layers(players, len(cards))
    order = np.argsort(layers, kind="stable")
    facts = {name: values[..., order] for name, values in _facts(results, dynamics).items()}
    tracker = _Tracker(cards, dynamics)
    after = np.empty((2, len(order), len(Card)))
    edges = [0, *np.cumsum(np.bincount(layers))]
    for first, last in pairwise(edges):
        rows = order[first:last]
        batch = {name: values[..., first:last] for name, values in facts.items()}
        after[:, rows] = tracker.play(players[:, rows], batch)
    return after


def _layers(players: Ints, count: int) -> Ints:
    """Groups results so that each comes after both players' last: a group is one array step."""
    reached = [0] * count
    layers = []
    for winner, loser in zip(*players.tolist(), strict=True):
        layer = max(reached[winner], reached[loser])
        reached[winner] = reached[loser] = layer + 1
        layers.append(layer)
    return np.array(layers, dtype=np.int64)


def _facts(results: pl.DataFrame, dynamics: Dynamics) -> dict[str, Floats]:
    """What the filter needs of each result, with the results on the last axis."""

    def one(column: str) -> Floats:
        return results[column].cast(pl.Float64).to_numpy()

    def both(column: str) -> Floats:
        return np.stack([one(f"{column}1"), one(f"{column}2")])

    games, served, serves_won = both("games"), both("served"), both("serves_won")
    played, complete, surface = games.sum(0), one("complete"), results["surface"].to_numpy()
    serve_shares = serves_won / served
    by_games = 2 * (games[0] - games[1]) / np.maximum(played, 1)
    by_points = 4.4 * (serve_shares[0] - serve_shares[1])
    margin = by_games + dynamics.points_share * np.nan_to_num(by_points - by_games)
    length = dynamics.flat_noise + (1 - dynamics.flat_noise) * 22 / np.maximum(played, 1e-6)
    noise = dynamics.noise * np.where(complete, 1, dynamics.retired_noise)
    noise *= np.where(one("slam"), dynamics.slam_noise, 1)
    women = (results["tour"] == "wta").to_numpy()
    usual = USUAL_SERVE[women.astype(int), surface]
    serve_gap = serve_shares.mean(0) - usual
    nations = [results[f"nation{side}"].to_numpy() for side in (1, 2)]
    always = np.ones(len(results))
    return {
        "day": one("day"),
        "applies": np.stack([always, always, *(surface == s for s in range(3)), one("slam")]),
        "margin": margin + dynamics.win_bonus * complete,
        "noise": noise**2 * length,
        "played": (played > 0).astype(float),
        "retired": np.stack([0 * always, 1 - complete]),
        "serve_gap": np.nan_to_num(serve_gap),
        "serve_known": np.isfinite(serve_gap) * complete,
        "born": one("day") - YEAR * both("age"),
        "nation": sum((n + 1.0) * (np.stack(nations) == code) for n, code in enumerate(NATIONS)),
        "has_ranks": one("has_ranks"),
        "log_rank": np.log(np.nan_to_num(both("rank"), nan=UNRANKED)),
        "log_points": np.log(np.nan_to_num(both("rank_points")) + 50),
    }


class _Tracker:
    def __init__(self, cards: Floats, dynamics: Dynamics) -> None:
        self.dynamics = d = dynamics
        self.cards = cards.copy()
        spreads = (d.form_spread, d.hard_spread, d.clay_spread, d.grass_spread, d.slam_spread)
        self.settled_variance = np.square([0, *spreads])
        self.fade_rate = np.array([0, 1 / d.form_days, *[1 / (d.surface_years * YEAR)] * 4])
        self.covariance = np.tile(np.diag(self.settled_variance), (len(cards), 1, 1))
        known = cards[:, Card.DAY] > 0
        self.covariance[:, 0, 0] = np.where(known, cards[:, Card.DOUBT], d.debut_spread**2)

    def play(self, players: Ints, facts: dict[str, Floats]) -> Floats:
        cards, covariance = self.cards[players], self.covariance[players]
        debut = cards[..., Card.DAY] == 0
        days = np.where(debut, 0, facts["day"] - cards[..., Card.DAY])
        self._note_particulars(cards, facts, days)
        self._pass_time(cards, covariance, days)
        self._read_margin(cards, covariance, facts)
        _update_elo(cards, facts["played"])
        _update_serve(cards, facts)
        _count(cards, facts, days)
        self.cards[players], self.covariance[players] = cards, covariance
        return cards

    def _note_particulars(self, cards: Floats, facts: dict[str, Floats], days: Floats) -> None:
        d, has_ranks, debut = self.dynamics, facts["has_ranks"] > 0, cards[..., Card.DAY] == 0
        last_rank = np.where(debut, np.log(USUAL_RANK), cards[..., Card.LOG_RANK])
        last_points = np.where(debut, np.log(USUAL_POINTS), cards[..., Card.LOG_POINTS])
        log_rank = np.where(has_ranks, facts["log_rank"], last_rank)
        standing = np.log(100) - log_rank
        cards[..., Card.LEVEL] += debut * (d.debut_per_rank * standing + d.debut_level)
        pull = np.minimum(d.rank_pull + d.doubt_pull * cards[..., Card.DOUBT] * days / 30, 0.5)
        pull *= has_ranks & (days > 0) & (log_rank < np.log(UNRANKED))
        by_rank = d.per_rank * standing - d.rank_offset
        cards[..., Card.LEVEL] += pull * (by_rank - cards[..., Card.LEVEL])
        climb = np.where(debut, 0, cards[..., Card.LOG_RANK] - log_rank)
        cards[..., Card.LEVEL] += d.climb * np.clip(climb, 0, 1) * days / (days + 60)
        cards[..., Card.RANK_TREND] = cards[..., Card.RANK_TREND] * np.exp(-days / 180) + climb
        cards[..., Card.DAY] = facts["day"]
        cards[..., Card.LOG_RANK] = log_rank
        cards[..., Card.LOG_POINTS] = np.where(has_ranks, facts["log_points"], last_points)
        cards[..., Card.NATION] = facts["nation"]
        np.copyto(cards[..., Card.BORN], facts["born"], where=np.isfinite(facts["born"]))

    def _pass_time(self, cards: Floats, covariance: Floats, days: Floats) -> None:
        d, years, born = self.dynamics, days / YEAR, cards[..., Card.BORN]
        to_prime = np.where(born > 0, d.prime_age - (cards[..., Card.DAY] - born) / YEAR, 0)
        ageing = to_prime * np.where(to_prime > 0, d.growth, d.decline) * np.minimum(years, 2)
        cards[..., Card.LEVEL] += ageing - d.rust * days**2 / (days**2 + d.rust_days**2)
        kept = np.exp(-days[..., None] * self.fade_rate)
        cards[..., :STRENGTHS] *= kept
        covariance *= kept[..., None] * kept[..., None, :]
        added = self.settled_variance * (1 - kept**2)
        restless = 1 + d.youth_drift * np.maximum(to_prime, 0)
        added[..., Card.LEVEL] = d.level_drift**2 * years * restless
        added[..., Card.FORM] += d.away_doubt**2 * days**2 / (days**2 + 120**2)
        np.einsum("...ii->...i", covariance)[...] += added

    def _read_margin(self, cards: Floats, covariance: Floats, facts: dict[str, Floats]) -> None:
        applies = facts["applies"].T
        strength = np.einsum("pmi,mi->pm", cards[..., :STRENGTHS], applies)
        leverage = np.einsum("pmij,mj->pmi", covariance, applies)
        variance = np.einsum("pmi,mi->m", leverage, applies) + facts["noise"]
        gap = strength[0] - strength[1]
        squeeze = np.exp(-self.dynamics.serve_squeeze * cards[..., Card.SERVE].sum(0))
        surprise = facts["margin"] - squeeze * gap / (1 + self.dynamics.saturation * np.abs(gap))
        cards[..., :STRENGTHS] += leverage * (_SIGNS * surprise / variance)[..., None]
        covariance -= leverage[..., None] * leverage[..., None, :] / variance[:, None, None]
        lasting = cards[..., Card.LEVEL] + cards[..., Card.HARD : Card.SLAM].mean(-1)
        cards[..., Card.DOUBT] = covariance[..., :2, :2].sum((-1, -2))
        first = cards[..., Card.MATCHES] < 10
        cards[..., Card.PEAK] = np.where(first, lasting, np.maximum(cards[..., Card.PEAK], lasting))


def _update_elo(cards: Floats, played: Floats) -> None:
    """Plain Elo, with FiveThirtyEight's step that shrinks as a career goes on."""
    step = 250 / (cards[..., Card.MATCHES] + 5) ** 0.4
    cards[..., Card.ELO] += _SIGNS * step * played * (1 - elo_chance(*cards[..., Card.ELO]))


def _update_serve(cards: Floats, facts: dict[str, Floats]) -> None:
    """A good server and a poor returner both raise the share of points won on serve."""
    surprise = facts["serve_gap"] - cards[..., Card.SERVE].sum(0)
    step = np.maximum(1 / (cards[..., Card.SERVED] + 12), 0.025)
    cards[..., Card.SERVE] += facts["serve_known"] * step * surprise
    cards[..., Card.SERVED] += facts["serve_known"]


def _count(cards: Floats, facts: dict[str, Floats], days: Floats) -> None:
    played = facts["played"]
    cards[..., Card.MATCHES] += played
    cards[..., Card.SLAM_MATCHES] += played * facts["applies"][Card.SLAM]
    surface = facts["applies"][Card.HARD : Card.SLAM] * played
    cards[..., Card.ON_HARD : Card.ON_GRASS + 1] *= np.exp(-days / (3 * YEAR))[..., None]
    cards[..., Card.ON_HARD : Card.ON_GRASS + 1] += surface.T
    for column, span, count in (
        (Card.BUSY_MONTH, 30, played),
        (Card.BUSY_YEAR, YEAR, played),
        (Card.RETIRED, 30, facts["retired"]),
    ):
        cards[..., column] = cards[..., column] * np.exp(-days / span) + count
