import numpy as np
import polars as pl
import pytest

from replay.notebook import Tracker, analyze
from stream_app.errors import MatchflowError
from tests.replay.layouts import contest_rows, made, write


def test_a_row_holds_the_forecast_from_before_its_point():
    match = made()
    frame = analyze(match)
    assert frame["winner"].to_list() == [point.winner for point in match.points]
    assert frame["p_point_before"][1:].to_list() == frame["p_point"][:-1].to_list()
    assert 0 < frame["p_match_before"][-1] < 1 and frame["p_match"][-1] == (match.winner == 1)
    assert frame.select("player1", "player2").unique().rows() == [match.start.players]


def test_a_match_is_picked_from_a_file(tmp_path):
    file = write(tmp_path / "a.csv", contest_rows(made(1)) + contest_rows(made(2)))
    assert analyze(str(file), "m2")["set_scores"][-1] == made(2).score


def test_a_tracker_fed_point_by_point_gives_the_table_of_the_whole_match():
    match = made(detail=False)
    start = match.start
    tracker = Tracker(*start.players, first_server=start.first_server, tour="atp", prior=0.6)
    match.amend_start(prior=0.6)
    for point in match.points:
        tracker.point(3 - point.winner)
        tracker.undo()
        tracker.point(np.int64(point.winner))
    same = pl.exclude("match_id", "event", "source", "seq")
    assert tracker.frame().select(same).equals(analyze(match).select(same))
    assert tracker.alerts and {alert.seq % 3 for alert in tracker.alerts} == {0}


def test_a_tracker_refuses_what_cannot_apply_and_carries_on():
    with pytest.raises(MatchflowError, match="unknown format"):
        Tracker("Ana", "Mia", format="best of 4")
    tracker = Tracker("Ana", "Mia")
    assert tracker.frame().is_empty()
    for attempt in (tracker.undo, lambda: tracker.point(3), lambda: tracker.end("retired")):
        with pytest.raises(MatchflowError):
            attempt()
    with pytest.raises(TypeError, match="speed_kmh"):
        tracker.point(1, speed=180)
    assert tracker.point(2, outcome="winner").points2 == "15"
    assert tracker.end("retired", 1).p_match == 1
