import datetime

import pytest

from stream_app.bundle import load_bundle
from stream_app.errors import MatchflowError
from stream_app.ratings.table import Ratings
from tests.ratings.seasons import AFTERWARDS, WIMBLEDON, start


def test_a_saved_table_forecasts_as_its_results_do(history, tmp_path):
    history.latest().save(tmp_path / "ratings.json")
    loaded = Ratings.load(tmp_path / "ratings.json").prior(start(), AFTERWARDS)
    assert loaded.p_match == pytest.approx(history.prior(start(), AFTERWARDS).p_match, abs=1e-3)


def test_a_table_does_not_rate_a_match_whose_result_it_may_know(history):
    ratings = history.latest()
    for date in (WIMBLEDON, ratings.until - datetime.timedelta(days=1)):
        assert ratings.prior(start(date=date), AFTERWARDS) is None
    assert ratings.prior(start(date=ratings.until), AFTERWARDS)


@pytest.mark.parametrize(("old", "new"), [('"v":1', '"v":2'), ('"level"', '"skill"'), ("}", "")])
def test_another_versions_table_or_a_damaged_one_is_refused(history, tmp_path, old, new):
    file = tmp_path / "ratings.json"
    history.latest().save(file)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(MatchflowError, match="is not a ratings table"):
        Ratings.load(file)


def test_the_shipped_table_knows_the_tour():
    ratings = load_bundle().ratings
    assert ratings.prior(start("N. Djokovic", "R. Gasquet"), ratings.until).p_match > 0.85
