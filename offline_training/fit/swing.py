"""The LightGBM swing model, its simple baseline, and the level at which it warns."""

from itertools import product

import lightgbm
import numpy as np
from numpy.typing import NDArray

from offline_training.labels import swing_follows, warnings_given, was_warned_of
from offline_training.trace import Trace
from stream_app.engine.parameters import SwingModel
from stream_app.engine.situation import Situations
from stream_app.engine.tables import Floats

# Momentum, HMM state and, since features are from the holder's side, the holder.
BASELINE_FEATURES = ("momentum", "hmm_lead", "hmm_even")
MAX_TREES = 50
MAX_WARNINGS_PER_POINT = 0.05
DETAIL_FIELDS = ("rally", "elapsed", "extra_distance", "speed_change", "speed_change_against")

Curve = dict[str, dict[str, list[float]]]


def fit_swing_trees(
    features: Floats,
    follows: NDArray[np.bool_],
    held_out: NDArray[np.bool_],
    names: list[str],
    seed: int,
) -> tuple[lightgbm.Booster, Curve]:
    """The model, stopped early on the `held_out` rows, and its learning curve."""
    settings = {
        "objective": "binary",
        "learning_rate": 0.25,
        "num_leaves": 12,
        "max_depth": 5,
        "min_data_in_leaf": max(20, len(follows) // 1_000),
        "lambda_l2": 20,
        "max_bin": 127,
        "seed": seed,
        "deterministic": True,
        "force_row_wise": True,
        "verbose": -1,
    }
    data = lightgbm.Dataset(features, follows, feature_name=names, params=settings)
    train, test = (data.subset(np.flatnonzero(rows).tolist()) for rows in (~held_out, held_out))
    curve: Curve = {}
    booster = lightgbm.train(
        settings,
        train,
        MAX_TREES,
        valid_sets=[train, test],
        valid_names=["train", "held out"],
        callbacks=[lightgbm.early_stopping(8, verbose=False), lightgbm.record_evaluation(curve)],  # type: ignore[arg-type]
    )
    return booster, curve


def has_detail(now: Situations) -> NDArray[np.bool_]:
    return np.asarray(
        np.any([now["recorded"] > 0, *(~np.isnan(now[name]) for name in DETAIL_FIELDS)], axis=0)
    )


def without_detail(now: Situations) -> Situations:
    """The same moments, as a feed of point winners alone would have them."""
    bare = now.copy()
    bare["recorded"] = 0
    for name in DETAIL_FIELDS:
        bare[name] = np.nan
    return bare


def choose_warning_levels(trace: Trace, p_swing: NDArray[np.floating]) -> SwingModel:
    """The levels at which the lesser of precision and recall is greatest."""
    follows = swing_follows(trace)

    def merit(model: SwingModel) -> float:
        warned = warnings_given(trace, p_swing, model)
        if not (warned.any() and trace.swing.any()) or warned.mean() > MAX_WARNINGS_PER_POINT:
            return 0.0
        return float(min(follows[warned].mean(), was_warned_of(trace, warned)[trace.swing].mean()))

    levels = product(range(45, 90, 4), (0.5, 0.8))
    return max((SwingModel(at / 100, round(at * calm / 100, 3)) for at, calm in levels), key=merit)
