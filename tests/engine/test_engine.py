"""What holds for every match, in every format."""

from itertools import chain, zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from stream_app.engine import Match
from tests.engine.feeds import engine, matches, updates, whole_match

few = settings(max_examples=25)


def other(player):
    return {1: 2, 2: 1}.get(player, player)


def mirrored(message):
    if message.seq == 0:
        prior = message.prior
        prior = prior[::-1] if isinstance(prior, tuple) else prior and 1 - prior
        return replace(
            message,
            players=message.players[::-1],
            first_server=other(message.first_server),
            prior=prior,
        )
    m = message
    return replace(
        m,
        winner=other(m.winner),
        net1=m.net2,
        net2=m.net1,
        distance1=m.distance2,
        distance2=m.distance1,
    )


@few
@given(matches)
def test_swapping_the_players_mirrors_every_output(messages):
    plain, swapped = engine().run(messages), engine().run(map(mirrored, messages))
    for a, b in zip(plain.updates, swapped.updates, strict=True):
        for name in ("sets", "games", "points", "hmm"):
            assert getattr(a, f"{name}1") == getattr(b, f"{name}2")
        for name in ("holder", "next_server", "break_point", "match_point", "match_winner"):
            assert getattr(a, name) == other(getattr(b, name))
        for name in ("swing", "p_swing", "importance", "hmm_even", "status", "changeover"):
            assert getattr(a, name) == getattr(b, name)
        for name in ("p_point", "p_game", "p_set", "p_match"):
            assert getattr(a, name) + getattr(b, name) == pytest.approx(1, abs=1e-9)
        assert (a.momentum, a.streak) == (-b.momentum, -b.streak)
    assert [(a.seq, a.kind, a.player, len(a.reasons)) for a in plain.alerts] == [
        (a.seq, a.kind, other(a.player), len(a.reasons)) for a in swapped.alerts
    ]


@few
@given(matches, st.floats(0, 1))
def test_cutting_a_match_short_changes_no_earlier_output(messages, share):
    length = 1 + int(share * (len(messages) - 1))
    whole, cut = engine().run(messages), engine().run(messages[:length])
    assert cut.updates == whole.updates[:length]
    assert cut.alerts == [alert for alert in whole.alerts if alert.seq < length]


@settings(max_examples=8)
@given(st.lists(matches, min_size=2, max_size=3), st.randoms(use_true_random=True))
def test_no_output_depends_on_its_batch_or_on_state_having_been_stored(feeds, rng):
    feeds = [[replace(m, match_id=f"m{n}") for m in messages] for n, messages in enumerate(feeds)]
    waiting = [(m, 0) for m in chain(*zip_longest(*feeds)) if m]
    state, got, alerts = {}, [], []
    while waiting:
        size = rng.choice([1, 1, 2, 7, 50])
        out, waiting = engine().process(state, waiting[:size]), waiting[size:]
        got, alerts = got + out.updates, alerts + out.alerts
        state = {key: Match.decode(match.encode()) for key, match in state.items()}
    for messages in feeds:
        alone, match_id = engine().run(messages), messages[0].match_id
        assert [update for update in got if update.match_id == match_id] == alone.updates
        assert [alert for alert in alerts if alert.match_id == match_id] == alone.alerts


@few
@given(matches)
def test_the_numbers_on_screen_agree_with_each_other(messages):
    *playing, last = updates(messages)
    for now, after in zip(playing, [*playing[1:], last], strict=True):
        assert 0 < now.p_match < 1
        assert now.hmm1 + now.hmm_even + now.hmm2 == pytest.approx(1, abs=2e-4)
        assert (after.p_match - now.p_match) * (1 if after.winner == 1 else -1) > -0.002
        if now.match_point == 1:
            assert now.p_match >= now.p_game - 1e-4 >= now.p_point - 2e-4
        if now.match_point == 2:
            assert now.p_match <= now.p_game + 1e-4 <= now.p_point + 2e-4
    assert (last.status, last.p_match) == ("finished", float(last.match_winner == 1))


def test_the_game_is_the_point_at_a_no_ad_deciding_point():
    deciding = [u for u in updates(whole_match(1, "college")) if u.points1 == u.points2 == "40"]
    assert deciding
    assert all(update.p_game == update.p_point for update in deciding)


def test_importance_is_the_gap_between_winning_and_losing_the_next_point():
    messages = whole_match(2)
    for length in range(1, len(messages), 9):
        before = updates(messages[:length])[-1]
        won, lost = (
            updates([*messages[:length], replace(messages[length], winner=winner)])[-1].p_match
            for winner in (1, 2)
        )
        assert before.importance == pytest.approx(won - lost, abs=0.01)
