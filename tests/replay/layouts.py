"""Simulated matches, written out in each layout that people have."""

import csv
from pathlib import Path

from replay.readers import Tally, read_matches
from replay.simulator import simulate
from stream_app.tennis.formats import parse_format
from stream_app.tennis.scoring import Scoreboard, other

FLAGS = {
    "ace": "ace",
    "winner": "winner",
    "double_fault": "double_fault",
    "unforced_error": "unf_err",
}


def made(seed=1, **options):
    return simulate(seed, **{"match_id": f"m{seed}"} | options)


def walk(match):
    """Each point with the position before it and the step that it makes."""
    board = Scoreboard.opening(parse_format(match.start.format), match.start.first_server)
    for point in match.points:
        before = board.position
        board.play(point.winner)
        yield point, before, board


def clock(seconds):
    return f"{int(seconds) // 3600}:{int(seconds) // 60 % 60:02}:{int(seconds) % 60:02}"


def contest_rows(match):
    """Scores before the point, and names in the rows."""
    rows = []
    for point, before, _ in walk(match):
        sets1, sets2, games1, games2, *_ = before.score
        row = {
            "match_id": match.match_id,
            "player1": match.start.players[0],
            "player2": match.start.players[1],
            "elapsed_time": clock(point.elapsed),
            "set_no": sets1 + sets2 + 1,
            "game_no": games1 + games2 + 1,
            "point_no": point.seq,
            "p1_sets": sets1,
            "p2_sets": sets2,
            "p1_games": games1,
            "p2_games": games2,
            "p1_score": before.calls[0],
            "p2_score": before.calls[1],
            "server": point.server,
            "serve_no": point.serve_no,
            "point_victor": point.winner,
            "p1_net_pt": int(point.net1),
            "p2_net_pt": int(point.net2),
            "p1_distance_run": point.distance1,
            "p2_distance_run": point.distance2,
            "rally_count": point.rally,
            "speed_kmh": point.speed_kmh or "NA",
        }
        for outcome, title in FLAGS.items():
            by = point.winner if outcome in ("ace", "winner") else other(point.winner)
            row |= {f"p{n}_{title}": int(point.outcome == outcome and by == n) for n in (1, 2)}
        rows.append(row)
    return rows


def slam_rows(match, games=True):
    """Scores after the point. Recent files have no games."""
    rows = []
    for point, before, board in walk(match):
        now = board.position
        set_ended = sum(now.score[:2]) > sum(before.score[:2])
        row = {
            "match_id": match.match_id,
            "SetNo": sum(before.score[:2]) + 1,
            "GameNo": sum(before.score[2:4]) + 1,
            "PointNumber": point.seq,
            "PointWinner": point.winner,
            "PointServer": point.server,
            "P1Score": now.calls[0],
            "P2Score": now.calls[1],
        }
        if games:
            row["P1GamesWon"], row["P2GamesWon"] = (
                board.sets[-1][:2] if set_ended else now.score[2:4]
            )
        rows.append(row)
    return rows


def sequence_row(match):
    """The file calls the first server player 1."""
    letters = ""
    for point, before, board in walk(match):
        usual = "S" if point.winner == point.server else "R"
        letters += {"ace": "A", "double_fault": "D"}.get(point.outcome, usual)
        ends_set, ends_game = before.finished_set(point.winner), before.ends_game(point.winner)
        changes = before.in_tiebreak and board.position.server != point.server
        letters += "." if ends_set else ";" if ends_game else "/" * changes
    first = match.start.first_server
    sets = [games[:2] if match.winner == 1 else games[1::-1] for games in board.sets]
    return {
        "pbp_id": match.match_id,
        "date": "28 Jul 14",
        "tny_name": "Clay Open",
        "tour": "WTA",
        "draw": "Main",
        "server1": match.start.players[first - 1],
        "server2": match.start.players[2 - first],
        "winner": 1 if match.winner == first else 2,
        "pbp": letters.rstrip("."),
        "score": " ".join(f"{a}-{b}" for a, b in sets),
    }


def charting_rows(match, match_id="20190501-W-Riverside-QF-Ana_Silva-Mia_Kovac"):
    rows = []
    for point, before, _ in walk(match):
        sets1, sets2, games1, games2, *_ = before.score
        rows.append(
            {
                "match_id": match_id,
                "Pt": point.seq,
                "Set1": sets1,
                "Set2": sets2,
                "Gm1": games1,
                "Gm2": games2,
                "Pts": "-".join(before.calls if point.server == 1 else before.calls[::-1]),
                "Gm#": "1 (1)",
                "TbSet": "True",
                "Svr": point.server,
                "1st": "4*" if point.winner == point.server else "5b2f1n@",
                "2nd": "",
                "Notes": "",
                "PtWinner": point.winner,
            }
        )
    return rows


def coach_rows(match):
    given = [name.split()[0] for name in match.start.players]
    return [{"Server": given[p.server - 1], "Won by": given[p.winner - 1]} for p in match.points]


def write(path: Path, rows, *, encoding="utf-8", above="", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(above)
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read(path, **options):
    """The matches, and the tally of what became of them."""
    tally = Tally(report=lambda problem: None)
    return list(read_matches(path, tally=tally, **options)), tally


def read_one(path, **options):
    (match,), _ = read(path, **options)
    return match


def play_of(match):
    return [(point.server, point.winner) for point in match.points]
