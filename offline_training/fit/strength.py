"""The posterior over the players' strengths, fitted to the results of points and matches."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.optimize import minimize

from offline_training.corpus import Example
from offline_training.metrics import log_losses
from offline_training.trace import Trace
from stream_app.engine.outlook import look_ahead
from stream_app.engine.parameters import StrengthModel
from stream_app.engine.prior import baseline
from stream_app.engine.situation import Situations
from stream_app.engine.tables import Floats, Tables

MAX_ROWS = 120_000
POINTS_FOR_A_LEVEL = 2_000  # of trust in a default serve level
# Each number may move by this factor from its default, and is pulled back as if by a few matches.
FREEDOM = 2.0
PULL = 5.0
FITTED = ("known_edge_spread", "unknown_edge_spread", "edge_carry", "drift")


def fit_strength(
    corpus: Sequence[Example], trace: Trace, rng: np.random.Generator
) -> StrengthModel:
    start = _with_tour_levels(StrengthModel(), corpus, trace)
    winners = np.array([example.winner or 0 for example in corpus])
    rows = np.flatnonzero((winners[trace.match] > 0) & trace.in_play)
    if not len(rows):
        return start
    sample = trace.select(np.sort(rng.permutation(rows)[:MAX_ROWS]))
    server_won = winners[sample.match] == sample.now["server"]

    def model_at(steps: NDArray[np.float64]) -> StrengthModel:
        factors = zip(FITTED, np.exp(steps).tolist(), strict=True)
        return replace(start, **{name: round(getattr(start, name) * f, 6) for name, f in factors})

    def loss(steps: NDArray[np.float64]) -> float:
        p_match = analytic_p_match(corpus, sample, model_at(steps))
        return float(log_losses(p_match, server_won).mean() + PULL * (steps @ steps) / len(rows))

    bounds = [(-np.log(FREEDOM), np.log(FREEDOM))] * len(FITTED)
    options = {"initial_tr_radius": 0.3, "final_tr_radius": 0.02, "maxfev": 40}
    best = minimize(loss, np.zeros(len(FITTED)), method="COBYQA", bounds=bounds, options=options)
    return model_at(best.x)


def analytic_p_match(corpus: Sequence[Example], trace: Trace, model: StrengthModel) -> Floats:
    """The next server's chance of the match by the chain alone, had the engine run on `model`."""

    def p_match(now: Situations, tables: Tables) -> Floats:
        outlook = look_ahead(now, tables, model)
        return np.asarray(outlook.chances(outlook.p_point)[2])

    return _rebased(corpus, trace, model).compute(p_match)


def _rebased(corpus: Sequence[Example], trace: Trace, model: StrengthModel) -> Trace:
    matches, of_row = np.unique(trace.match, return_inverse=True)
    baselines = [
        baseline(corpus[m].start, trace.formats[m], corpus[m].prior, model) for m in matches
    ]
    rebased = trace.select(np.arange(len(trace)))
    now = rebased.now
    now["prior_level"], edge, now["level_spread"], now["edge_spread"] = np.array(baselines)[
        of_row
    ].T
    now["prior_edge"] = np.where(now["server"] == 1, edge, -edge)
    return rebased


def _with_tour_levels(
    model: StrengthModel, corpus: Sequence[Example], trace: Trace
) -> StrengthModel:
    tours = np.array([example.start.tour or "" for example in corpus])[trace.match]

    def level(tour: str, default: float) -> float:
        won = trace.server_won_next[(tours == tour) & (trace.next_winner > 0)]
        share = (won.sum() + default * POINTS_FOR_A_LEVEL) / (len(won) + POINTS_FOR_A_LEVEL)
        return round(float(share), 4)

    return replace(
        model, atp_level=level("atp", model.atp_level), wta_level=level("wta", model.wta_level)
    )
