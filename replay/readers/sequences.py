"""The layout with a row for each match, and its points as a string such as `SSRAS;RRDR.`"""

import html
import re
from collections.abc import Iterator
from functools import partial
from zlib import crc32

from replay.readers import cells
from replay.readers.events import tour_event
from replay.readers.judging import LIKELY_FORMATS, MAX_POINTS, Facts
from replay.readers.sides import UNNAMED, side_reader
from replay.readers.table import Table
from replay.recorded import Draft, Hints, Note, RecordedMatch, UnreadableMatch
from stream_app.messages import Message, Outcome, Point, Tour
from stream_app.tennis.formats import parse_format
from stream_app.tennis.scoring import Player, Scoreboard, other, position

_OUTCOMES: dict[str, Outcome | None] = {"S": None, "R": None, "A": "ace", "D": "double_fault"}
_TOURS: dict[str, Tour] = {"atp": "atp", "ch": "atp", "fu": "atp", "wta": "wta", "itf": "wta"}
_SET = re.compile(r"(\d+)-(\d+)")


def find_matches(table: Table, hints: Hints) -> Iterator[Draft]:
    titles = table.titles()
    for row, record in table.records():
        match_id = record.get("match_id") or f"{table.path.stem}-{row}"
        first, second = (
            " ".join(record.get(f"player{side}", "").split()) or name
            for side, name in enumerate(hints.players or UNNAMED, 1)
        )
        sequence = "".join(record["sequence"].upper().split())
        build = partial(_build, match_id, (first, second), sequence, record, row, titles, hints)
        fingerprint = crc32(sequence.encode())
        yield Draft(table.path.name, match_id, (first, second), fingerprint, len(sequence), build)


def _build(
    match_id: str,
    players: tuple[str, str],
    sequence: str,
    record: dict[str, str],
    row: int,
    titles: dict[str, str],
    hints: Hints,
) -> RecordedMatch:
    facts = _facts(match_id, players, record, row, titles)
    if stray := re.search(r"[^SRAD;./]", sequence):
        raise UnreadableMatch(
            f"{stray[0]!r} is no point: use S, R, A or D", row, titles["sequence"]
        )
    if len(sequence) > MAX_POINTS or not (sequence.strip(";./") or facts.ending == "walkover"):
        raise UnreadableMatch(f"a match has from 1 to {MAX_POINTS} points", row, titles["sequence"])
    sets = [
        games.strip(";").split(";") for games in sequence.replace("/", "").strip(".").split(".")
    ]
    expected = hints.format or facts.event.format
    codes = [expected] * bool(expected) + list(LIKELY_FORMATS) * (not hints.format)
    fitting = filter(None, (_play(match_id, sets, code or "") for code in codes))
    board, points = next(fitting, None) or (None, [])
    if board is None:
        text = f"its games and sets do not fit {hints.format or 'any usual format'}"
        raise UnreadableMatch(text, row, titles["sequence"])
    stated = [(int(a), int(b)) for a, b in _SET.findall(record.get("score", "")[:100])]
    if not (board.position.winner or facts.ending) and stated and len(stated) == len(board.sets):
        # Over by the file's score, so shorter than its event's usual match: a dead rubber.
        board, points = next((it for it in fitting if it[0].position.winner), (board, points))
    start = facts.start(board.position.format.code, 1, hints)
    match = RecordedMatch.ending_at(board, [start, *points], facts.ending, facts.winner)
    match.round, match.notes = facts.event.round, facts.notes
    if match.complete and facts.winner not in (None, match.winner):
        text = f"the points give {match.score}, which is a win for player {match.winner}; kept"
        match.notes.append(Note("winner", text, row, titles["winner"]))
    if stated:
        match.checked = len(points)
        if _agrees(board, stated):
            match.agreed = len(points)
        else:
            text = f"the points give {match.score}, not {record['score'][:60]}; kept to the points"
            match.notes.append(Note("score column", text, row, titles["score"]))
    return match


def _facts(
    match_id: str,
    players: tuple[str, str],
    record: dict[str, str],
    row: int,
    titles: dict[str, str],
) -> Facts:
    notes, date, winner = [], None, None
    if text := record.get("date"):
        try:
            date = cells.day(text)
        except ValueError:
            advice = f"cannot tell the day from {text[:40]!r}: write it as 2011-07-28"
            notes.append(Note("detail", advice, row, titles["date"]))
    if (text := cells.plain(record.get("winner", ""))) not in cells.BLANKS:
        try:
            winner = {"1": 1, "2": 2}.get(text) or side_reader(players, [text])(text)
        except ValueError:
            notes.append(Note("detail", f"cannot read {text[:40]!r}", row, titles["winner"]))
    name = html.unescape(record.get("event", "")).removesuffix(".html")
    qualifying = record.get("draw", "").casefold().startswith("q")
    tour = _TOURS.get(record.get("tour", "").casefold())
    event = tour_event(name, date, tour, "Q" if qualifying else None, qualifying)
    ending = cells.ending(f"{record.get('score', '')} {record.get('status', '')}")
    return Facts(match_id, players, event, ending=ending, winner=winner, notes=notes)


def _play(
    match_id: str, sets: list[list[str]], code: str
) -> tuple[Scoreboard, list[Message]] | None:
    """The match in this format, if every game and set ends where the string says."""
    fmt = parse_format(code)
    board = Scoreboard.opening(fmt, 1)
    now, code = board.position, fmt.code
    points: list[Message] = []
    for number, games in enumerate(sets):
        ends_game = True
        for game in games:
            if len(board.sets) != number or now.winner or not ends_game:
                return None
            ends_game = False
            for letter in game:
                if ends_game:
                    return None
                server = now.score[6]
                winner: Player = server if letter in "SA" else other(server)
                points.append(
                    Point(
                        match_id=match_id,
                        seq=len(points) + 1,
                        winner=winner,
                        server=server,
                        outcome=_OUTCOMES[letter],
                    )
                )
                score, ends_game, finished, _ = now.steps[winner - 1]
                now = position(code, score)
                if finished:
                    board.sets += (finished,)
    board.position = now
    return board, points


def _agrees(board: Scoreboard, stated: list[tuple[int, int]]) -> bool:
    """The file writes its score from the winner's side, and a match tiebreak in either way."""
    ours = [games[:2] for games in board.sets]
    if len(stated) > len(ours) and not board.position.winner:
        ours.append(board.position.score[2:4])
    if (
        ours
        and board.position.format.rules(len(ours) - 1).tiebreak_at == 0
        and max(stated[-1]) == 1
    ):
        ours[-1] = (1, 0) if ours[-1][0] > ours[-1][1] else (0, 1)
    return stated in (ours, [(b, a) for a, b in ours])
