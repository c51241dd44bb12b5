"""One subscription in one match: what to say, when to keep quiet, and what to take back."""

from collections.abc import Mapping
from typing import NamedTuple

from stream_app.alerts import cues
from stream_app.alerts.cues import Cue, Scene
from stream_app.alerts.history import History, Moment
from stream_app.alerts.notices import MAX_REASONS, Notice, notice_id
from stream_app.alerts.subscriptions import RESULTS, Kind, Subscription
from stream_app.alerts.view import View, one_line
from stream_app.outputs import IN_PLAY, Update
from stream_app.tennis.scoring import Player

# Results and corrections stay worth reading long after a word on momentum has gone stale.
LASTING_MS = 30 * 60_000
LABELS = {"live": "", "replay": "[Replay] ", "simulated": "[Simulated] "}

# The engine's reasons for its own alerts at one update, by kind.
Reasons = Mapping[str, tuple[str, ...]]
_SWING = frozenset[Kind]({"swing"})


class Step(NamedTuple):
    """One update of a match. `before` was the latest moment until it came, and `news` is now."""

    update: Update
    previous: Update
    history: History
    before: Moment
    news: list[Moment]
    reasons: Reasons


class Told(NamedTuple):
    """An alert that stands. `result` is what must stay true of a result for it to stand."""

    id: str
    seq: int
    point_no: int
    sets: int
    kinds: tuple[Kind, ...]
    line: str
    chance: float
    holder: Player | None
    result: object


class Watcher:
    __slots__ = ("_first_chance", "_first_holder", "_told", "side", "subscription")

    def __init__(self, subscription: Subscription, side: Player) -> None:
        self.subscription = subscription
        self.side = side
        self._told: list[Told] = []
        self._first_chance: float | None = None
        self._first_holder: tuple[int, Player | None] = (0, None)  # with its point_no

    def tell(self, step: Step) -> list[Notice]:
        update = step.update
        if update.time < self.subscription.since:
            return []
        if self._first_chance is None:
            self._first_chance = View(update, self.side).ours(step.previous.p_match)
            self._first_holder = (step.previous.point_no, step.previous.holder)
        if not self._first_holder[1] or self._first_holder[0] > update.point_no:
            self._first_holder = (update.point_no, update.holder)
        notices = []
        if update.cause != "point":
            why = (
                "The point was taken back" if update.cause == "undo" else "The score was corrected"
            )
            notices = self._withdraw(update, [t for t in self._told if not _stands(t, step)], why)
        if found := self._find(step, corrected=bool(notices)):
            notices.append(self._announce(step, found))
        return notices

    def _find(self, step: Step, *, corrected: bool) -> dict[Kind, Cue]:
        update, previous, rules = step.update, step.previous, self.subscription.rules
        if update.status not in IN_PLAY:
            stands = any("match_result" in told.kinds for told in self._told)
            is_news = (previous.status in IN_PLAY or corrected) and not stands
            if is_news and "match_result" in rules.kinds:
                return {"match_result": cues.match_result(self._scene(step))}
            return {}
        if update.cause != "point" and (
            update.cause != "score" or _score(update) == _score(previous)
        ):
            return {}
        if "set_result" in rules.kinds and len(update.set_scores) > len(previous.set_scores):
            scene = self._scene(step)
            others = cues.cues_in_play(scene, rules.kinds - {"win_chance"})
            return {"set_result": cues.set_result(scene), **others}
        if (update.changeover or not rules.changeover) and (kinds := self._awake(update)):
            return cues.cues_in_play(self._scene(step), kinds)
        return {}

    def _awake(self, update: Update) -> frozenset[Kind]:
        """The kinds that the cooldown lets through. A swing may always confirm its warning."""
        rules = self.subscription.rules
        for told in reversed(self._told):
            if update.point_no - told.point_no >= rules.cooldown:
                break
            if "swing" in told.kinds or told.kinds[0] not in RESULTS:
                return rules.kinds & _SWING if told.kinds[0] == "swing_warning" else frozenset()
        return rules.kinds

    def _scene(self, step: Step) -> Scene:
        rules = self.subscription.rules
        before, news = step.before, step.news
        if rules.changeover:
            moments = step.history.all()
            rests = [n for n, moment in enumerate(moments[:-1]) if moment.changeover]
            before, *news = moments[rests[-1] if rests else 0 :]
        chance, holder, speed = self._first_chance or 0.0, self._first_holder[1], -1
        for told in self._told:
            chance = told.chance
            if "swing" in told.kinds:
                holder = told.holder
            if "serve_speed" in told.kinds:
                speed = told.seq
        view = View(step.update, self.side)
        return Scene(view, rules, step.history, before, news, chance, holder, speed)

    def _announce(self, step: Step, found: dict[Kind, Cue]) -> Notice:
        update, engine, view = step.update, step.reasons, View(step.update, self.side)
        (kind, cue), *others = found.items()
        reasons = [*cue.reasons[:1], *(other.line for _, other in others), *cue.reasons[1:]]
        if kind not in RESULTS:
            if kind in engine and not self.subscription.rules.changeover:
                reasons += map(one_line, engine[kind])
            elif "run" not in found and kind != "serve_speed":
                reasons += cues.recent_form(view, step.history)
            if kind != "big_point" and "win_chance" not in found:
                reasons[MAX_REASONS - 1 :] = [cues.chance_now(view)]
        identity = notice_id(self.subscription.id, update.match_id, update.run, update.seq)
        sets = len(update.set_scores)
        self._told.append(
            Told(
                id=identity,
                seq=update.seq,
                point_no=update.point_no,
                sets=sets,
                kinds=tuple(found),
                line=cue.line,
                chance=view.chance,
                holder=update.holder,
                result=_result(kind, update, sets),
            )
        )
        return self._notice(update, identity, kind, cue._replace(reasons=tuple(reasons)))

    def withdraw_all(self, update: Update) -> list[Notice]:
        return self._withdraw(update, self._told, "The players' names were corrected")

    def _withdraw(self, update: Update, fallen: list[Told], why: str) -> list[Notice]:
        self._told = [told for told in self._told if told not in fallen]
        return [
            self._notice(
                update, notice_id(told.id), None, Cue(f"Withdrawn: {told.line}", (why,)), told.id
            )
            for told in fallen
        ]

    def _notice(
        self,
        update: Update,
        identity: str,
        kind: Kind | None,
        cue: Cue,
        withdraws: str | None = None,
    ) -> Notice:
        life = self.subscription.rules.expiry * 1000
        return Notice(
            id=identity,
            subscription=self.subscription.id,
            kind=kind or "withdrawal",
            news="neutral" if cue.good is None else "good" if cue.good else "bad",
            headline=LABELS[update.source] + cue.line,
            score=View(update, self.side).score(),
            reasons=cue.reasons[:MAX_REASONS],
            match_id=update.match_id,
            run=update.run,
            seq=update.seq,
            source=update.source,
            withdraws=withdraws,
            time=update.time,
            expires=update.time + (max(life, LASTING_MS) if withdraws or kind in RESULTS else life),
        )


def _score(update: Update) -> tuple[object, ...]:
    return update.set_scores, update.games1, update.games2, update.points1, update.points2


def _result(kind: Kind, update: Update, sets: int) -> object:
    if kind == "match_result":
        return update.status, update.match_winner, [s[:2] for s in update.set_scores]
    return [s[:2] for s in update.set_scores[sets - 1 : sets]] if kind == "set_result" else None


def _stands(told: Told, step: Step) -> bool:
    update = step.update
    if told.point_no > update.point_no or (update.cause == "undo" and told.seq >= step.before.seq):
        return False
    return told.result == _result(told.kinds[0], update, told.sets)
