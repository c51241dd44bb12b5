import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_app.tennis.chain import match_chance
from stream_app.tennis.formats import FormatError, Race, parse_format


def test_a_preset_is_its_code_in_any_case():
    assert parse_format(" Slam ") == parse_format("set5-s:6/tb7-f:6/tb10")


def test_no_ad_games_leave_the_tiebreak_its_two_point_margin():
    rules = parse_format("SET3-S:4NOAD/TB5@3").regular
    assert (rules.game, rules.tiebreak) == (Race(4, 1, False), Race(5, 2, True))


def test_no_ad_after_the_tiebreak_makes_it_sudden_death():
    assert parse_format("SET3-S:4/TB5NOAD@3").regular.tiebreak == Race(5, 1, True)


@pytest.mark.parametrize(
    "code",
    ["", "best of 3", "SET2-S:6/TB7", "SET3-S:6/TB7@2", "SET3-S:99", "SET3-S:6/TB99", "SET3-S:٦"],
)
def test_an_unknown_code_is_named_in_the_error(code):
    with pytest.raises(FormatError, match=repr(code)):
        parse_format(code)


PIECES = ["SET1", "SET3", "-S:", "-F:", "/", "TB", "NOAD", "@", "0", "1", "2", "4", "6", "12"]


@given(st.lists(st.sampled_from(PIECES), max_size=7).map(lambda parts: "SET3-S:" + "".join(parts)))
def test_any_code_is_refused_or_is_fair_between_equal_players(code):
    try:
        fmt = parse_format(code)
    except FormatError:
        return
    assert match_chance(fmt, 0.6, 0.6) == pytest.approx(0.5)
