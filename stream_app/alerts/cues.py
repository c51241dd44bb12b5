"""What is worth telling a coach: one function for each kind of alert. No I/O, no clock."""

from collections.abc import Callable
from statistics import fmean, variance
from typing import NamedTuple

from stream_app.alerts.history import History, Moment
from stream_app.alerts.subscriptions import KINDS, Kind, Rules
from stream_app.alerts.view import View, percent
from stream_app.tennis.scoring import other

# A chance that has just been reported must move this far before it is news again.
CHANCE_MARGIN = 0.05
SETTLED = 0.2
RECENT_SERVES = 8
BASELINE_SERVES = 12
# Serves vary a lot with their direction, so a drop must also be this many standard errors.
SPEED_ERRORS = 2.5
FORM_POINTS = 12


class Scene(NamedTuple):
    """What a cue is drawn from.

    `news` is the latest moment, or for held alerts every moment since the last changeover, and
    `before` is the moment before those. The coach last heard that the chance of winning was
    `told_chance`, that `told_holder` had the momentum, and of a slow serve at seq `told_speed`.
    """

    view: View
    rules: Rules
    history: History
    before: Moment
    news: list[Moment]
    told_chance: float
    told_holder: int | None
    told_speed: int


class Cue(NamedTuple):
    """`good` is whether it is good news for the coach's player, if it is either."""

    line: str
    reasons: tuple[str, ...] = ()
    good: bool | None = None


def match_result(scene: Scene) -> Cue:
    view, now = scene.view, scene.view.update
    if now.match_winner is None:
        return Cue(f"{view.us} v {view.them} has ended unfinished")
    won = now.match_winner == view.side
    line = (
        f"{view.verb(view.side, 'beats', 'beat')} {view.them}"
        if won
        else f"{view.verb(view.side, 'loses', 'lose')} to {view.them}"
    )
    if now.status != "finished":
        return Cue(f"{line} by {'retirement' if now.status == 'retired' else now.status}", good=won)
    if now.sets1 + now.sets2 > 1:
        line += f" by {max(now.sets1, now.sets2)} sets to {min(now.sets1, now.sets2)}"
    return Cue(line, _points_won(view, scene.history.all()[1:], since=0), won)


def set_result(scene: Scene) -> Cue:
    view, now = scene.view, scene.view.update
    number = len(now.set_scores)
    games1, games2, _ = now.set_scores[-1]
    won = (games1 > games2) == (view.side == 1)
    verb = view.verb(view.side, *(("wins", "win") if won else ("loses", "lose")))
    line = f"{verb} set {number}, {view.sets(number - 1)}"
    moments = scene.history.all()
    opening, *played = [m for m in moments[:-1] if m.sets_played == number - 1] + moments[-1:]
    chance = chance_now(view)
    if opening.point_no and opening == moments[0]:
        return Cue(line, (chance,), won)  # the set began before our record of it
    chance += f", from {percent(view.ours(opening.p_match))} before the set"
    return Cue(line, (chance, *_points_won(view, played, since=opening.point_no)), won)


def swing(scene: Scene) -> Cue | None:
    now, view = scene.view.update, scene.view
    holder = now.holder
    if not holder or scene.told_holder != other(holder):
        return None
    if scene.before.holder == holder and now.p_swing >= SETTLED:
        return None  # it came during a cooldown, and is already in doubt
    if holder == view.side:
        return Cue(f"Momentum has swung to {view.us}", good=True)
    return Cue(f"Momentum has swung from {view.us} to {view.them}", good=False)


def swing_warning(scene: Scene) -> Cue | None:
    now, view, level = scene.view.update, scene.view, scene.rules.swing_chance
    if now.p_swing < level or not now.holder:
        return None
    if now.holder != (scene.told_holder if "swing" in scene.rules.kinds else scene.before.holder):
        return None  # it would warn of a return to what the coach believes already
    if scene.before.p_swing >= level and not scene.rules.changeover:
        return None
    good = now.holder != view.side
    way = "may be turning to" if good else "is slipping from"
    return Cue(f"Momentum {way} {view.us}: {percent(now.p_swing)} chance of a swing", good=good)


def win_chance(scene: Scene) -> Cue | None:
    view, told = scene.view, scene.told_chance
    now = view.chance
    if abs(now - told) < CHANCE_MARGIN:
        return None
    if not any(min(now, told) < level <= max(now, told) for level in scene.rules.win_levels):
        return None
    way = "up" if now > told else "down"
    line = f"{view.us}'s chance of winning is {way} to {percent(now)}, from {percent(told)}"
    return Cue(line, good=now > told)


def big_point(scene: Scene) -> Cue | None:
    view, now, level = scene.view, scene.view.update, scene.rules.importance
    if scene.rules.changeover:
        played = zip([scene.before, *scene.news], scene.news, strict=False)
        winners = [to.winner for at, to in played if at.importance >= level and to.winner]
        won = winners.count(view.side)
        if len(winners) == 1:
            return Cue(
                f"{view.us} {'won' if won else 'lost'} the one big point since the last sit-down"
            )
        return (
            Cue(f"{view.us} won {won} of {len(winners)} big points since the last sit-down")
            if winners
            else None
        )
    if now.importance < level:
        return None
    if_lost = view.chance - view.ours(now.p_point) * now.importance
    stakes = f"{percent(if_lost + now.importance)} if won, {percent(if_lost)} if lost"
    return Cue(f"Big point next: {view.us}'s chance is {stakes}", _chances_held(view))


def run(scene: Scene) -> Cue | None:
    length, view = scene.rules.run, scene.view
    if not any(abs(moment.streak) == length and moment.winner for moment in scene.news):
        return None
    peak = max(scene.news, key=lambda moment: abs(moment.streak))
    won = (peak.streak > 0) == (view.side == 1)
    who = view.verb(view.side, "has", "have") if peak == scene.news[-1] else view.us
    return Cue(f"{who} {'won' if won else 'lost'} {abs(peak.streak)} points in a row", good=won)


def serve_speed(scene: Scene) -> Cue | None:
    view = scene.view
    if not any(moment.first_serve_kmh and moment.server == view.side for moment in scene.news):
        return None
    serves = scene.history.first_serves(view.side)
    if len(serves) < BASELINE_SERVES + RECENT_SERVES:
        return None
    if serves[-RECENT_SERVES][0] <= scene.told_speed:
        return None
    speeds = [kmh for _, kmh in serves]
    earlier = speeds[:-RECENT_SERVES]
    usual, lately = fmean(earlier), fmean(speeds[-RECENT_SERVES:])
    if usual - lately < scene.rules.speed_drop * usual:
        return None
    error = (variance(earlier) * (1 / RECENT_SERVES + 1 / len(earlier))) ** 0.5
    if usual - lately < SPEED_ERRORS * error:
        return None
    return Cue(
        f"{view.us}'s first serve is down {round(usual) - round(lately)} km/h",
        (f"The last {RECENT_SERVES} averaged {lately:.0f} km/h, against {usual:.0f} earlier",),
        good=False,
    )


_IN_PLAY: dict[Kind, Callable[[Scene], Cue | None]] = {
    "swing": swing,
    "swing_warning": swing_warning,
    "win_chance": win_chance,
    "big_point": big_point,
    "run": run,
    "serve_speed": serve_speed,
}


def cues_in_play(scene: Scene, kinds: frozenset[Kind]) -> dict[Kind, Cue]:
    """Each of `kinds` that holds now, other than results, in order of rank."""
    return {
        kind: cue
        for kind in KINDS
        if kind in kinds and kind in _IN_PLAY and (cue := _IN_PLAY[kind](scene))
    }


def recent_form(view: View, history: History) -> tuple[str, ...]:
    """The most one-sided stretch of the latest points, if there is one."""
    winners = []
    for moment in reversed(history.latest(FORM_POINTS)):
        if not moment.winner:
            break
        winners.append(moment.winner)
    stretches = [
        (winners[:count].count(player), count, player)
        for count in range(3, len(winners) + 1)
        for player in (1, 2)
        if winners[count - 1] == player
    ]
    if not stretches:
        return ()
    won, count, player = max(stretches, key=lambda s: (2 * s[0] - s[1]) / s[1] ** 0.5)
    if 2 * won - count < 2:
        return ()
    share = "the last" if won == count else f"{won} of the last"
    return (f"{view.verb(player, 'has', 'have')} won {share} {count} points",)


def chance_now(view: View) -> str:
    return f"{view.us}'s chance of winning is {percent(view.chance)}"


def _chances_held(view: View) -> tuple[str, ...]:
    now = view.update
    held = (("Match", now.match_point), ("Set", now.set_point), ("Break", now.break_point))
    for what, holder in held:
        if holder:
            return (f"{what} point for {view.name(holder) if holder in (1, 2) else 'both'}",)
    return ()


def _points_won(view: View, moments: list[Moment], *, since: int) -> tuple[str, ...]:
    """Points won on serve and on return, if every point after the `since`th was seen."""
    points = [moment for moment in moments if moment.winner]
    jumped = any(moment.streak == 0 and moment.point_no for moment in moments)  # by a `score`
    if jumped or not points or len(points) != view.update.point_no - since:
        return ()
    serving = [m.winner == view.side for m in points if m.server == view.side]
    returning = [m.winner == view.side for m in points if m.server != view.side]
    return (
        f"{view.us} won {sum(serving)} of {len(serving)} points on serve "
        f"and {sum(returning)} of {len(returning)} on return",
    )
