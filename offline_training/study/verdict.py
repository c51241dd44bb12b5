"""Whether momentum is real, in words that follow from the test's numbers."""

from typing import NamedTuple

from offline_training.metrics import Estimate
from offline_training.study.wording import direction, fixed, interval

SMALL = 0.02  # one point in fifty


class Verdict(NamedTuple):
    headline: str
    reason: str


def verdict(effect: Estimate) -> Verdict:
    size, span = fixed(100 * abs(effect.value)), f"(95% interval {interval(effect)})"
    if direction(effect) > 0:
        every = float(f"{1 / effect.value:.2g}")
        return Verdict(
            "Momentum is real here, and small" if effect.high < SMALL else "Momentum is real here",
            f"A hot spell raises a player's chance of the next point by {size} percentage points "
            f"{span}: about one extra point in {every:,.0f} played while it lasts.",
        )
    if direction(effect) < 0:
        return Verdict(
            "Hot spells tend to reverse here",
            f"A hot spell lowers a player's chance of the next point by {size} percentage points "
            f"{span}.",
        )
    return Verdict(
        "No sign of momentum here: at most it is small"
        if effect.high < SMALL
        else "These matches cannot tell momentum from luck",
        f"After a hot spell, players won the next point {size} percentage points "
        f"{'more' if effect.value > 0 else 'less'} often {span}, which luck alone could produce.",
    )
