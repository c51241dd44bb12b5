from hypothesis import given
from hypothesis import strategies as st

from offline_training.metrics import Estimate
from offline_training.study.verdict import verdict


@given(st.floats(-0.2, 0.2), st.floats(0.0005, 0.1))
def test_the_words_follow_from_the_interval(value, reach):
    effect = Estimate(value, value - reach, value + reach)
    headline, reason = verdict(effect)
    assert ("is real" in headline) == (effect.low > 0)
    assert ("reverse" in headline) == (effect.high < 0)
    assert ("luck alone" in reason) == (effect.low <= 0 <= effect.high)
    assert "small" not in headline or effect.high < 0.02


def test_an_effect_is_told_in_percentage_points_and_in_points_won():
    assert verdict(Estimate(0.005, 0.002, 0.008)).reason == (
        "A hot spell raises a player's chance of the next point by 0.50 percentage points "
        "(95% interval +0.20 to +0.80): about one extra point in 200 played while it lasts."
    )
