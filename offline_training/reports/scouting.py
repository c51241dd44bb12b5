"""The scouting report."""

from collections.abc import Sequence

from offline_training.reports import habits, norms, rates
from offline_training.reports.dossier import Dossier
from offline_training.reports.evidence import Finding
from offline_training.reports.frame import RUN_UP
from offline_training.reports.page import templates
from offline_training.reports.plot import Plot
from offline_training.reports.rates import Count, Rate
from stream_app.ratings.names import same_player

LATEST_MATCHES = 10
_REACH = 0.15  # either side of no effect
_TOURS = {"atp": "men's tour", "wta": "women's tour", "both": "two professional tours"}
# What to do about a rate that is clearly worse than the tour's: as the player, as the opponent.
_ABOUT_A_WEAKNESS = {
    rates.SERVE.label: ("Put the serve and the shot after it first in practice.", "Attack on return."),
    rates.RETURN.label: ("Put the return first in practice.", "Land first serves; holds will follow."),
    rates.FIRST_IN.label: ("Trade some first-serve pace for margin.", "Expect many second serves."),
    rates.SECOND_WON.label: ("Work on the second serve's depth and spin.", "Step in on second serves."),
    rates.SECOND_RETURN.label: (
        "Practise attacking second serves.",
        "Go for more on the first serve: the second is seldom punished.",
    ),
    rates.DOUBLE_FAULTS.label: ("Drill the second serve under a score.", "Crowd the second serve."),
    rates.ERRORS.label: ("Build rallies with more margin.", "Make one more ball."),
    rates.NET.label: ("Come in behind better approaches.", "Draw {name} to the net."),
    rates.LONG_RALLIES.label: ("Look to end points sooner.", "Lengthen the rallies."),
}  # fmt: skip


def scouting_report(player: Dossier, opponent: Dossier | None = None) -> str:
    """The page on `player`, with a plan for a match against `opponent` if there is one."""
    dossiers = [player, opponent] if opponent else [player]
    meetings = [s for s in player.sides if opponent and same_player(s.opponent, opponent.name)]
    return (
        templates()
        .get_template("scouting.html")
        .render(
            kind="Scouting report",
            title=" against ".join(dossier.name for dossier in dossiers),
            player=player,
            opponent=opponent,
            dossiers=dossiers,
            tours=_TOURS,
            level=_table(dossiers, norms.LEVEL),
            record=_table(dossiers, norms.RECORD),
            listed=(meetings if opponent else player.sides)[::-1][:LATEST_MATCHES],
            meetings=meetings,
            habits=habits,
            run_up=RUN_UP,
            about_a_weakness=_ABOUT_A_WEAKNESS,
            effect_chart=_effect_chart,
            credit=norms.shipped_norms().credit,
        )
    )


def _table(dossiers: Sequence[Dossier], listed: Sequence[Rate]) -> dict[str, list[Count]]:
    return rates.compare([dossier.points for dossier in dossiers], listed)


def _effect_chart(found: Finding) -> Plot:
    """The raw effect's 95% range, the shrunk estimate as a dot, and the tour as a tick."""
    label = f"Estimate {100 * found.estimate:+.1f}, tour {100 * found.tour:+.1f}"
    plot = Plot(label, (-_REACH, _REACH), (0, 1), (136, 16), (0, 5, 0, 5))
    size, error = found.effect.size, found.effect.error
    low, high, estimate = (
        min(max(value, -_REACH), _REACH)
        for value in (size - 2 * error, size + 2 * error, found.estimate)
    )
    look = "muted" if not found.is_clear else "good" if found.is_good else "bad"
    plot.box((low, high), (0.3, 0.7), f"faint {look}")
    plot.line([(found.tour, 0), (found.tour, 1)], "ink thin")
    plot.dots([(estimate, 0.5)], look, 3.5)
    return plot
