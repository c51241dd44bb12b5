"""Reading results files: a row for each match, in the layout of Jeff Sackmann's tennis_atp."""

from pathlib import Path

import polars as pl

from stream_app.errors import MatchflowError
from stream_app.ratings.cards import SURFACES
from stream_app.ratings.files import results_files
from stream_app.text import decode_file

REQUIRED = ("tourney_date", "winner_name", "loser_name", "score")
_EVENT = ("tourney_id", "tourney_name", "tourney_level", "surface", "round", "best_of")
_PLAYER = ("id", "ioc", "age", "rank", "rank_points")
_SERVE = ("svpt", "1stWon", "2ndWon")
_OPTIONAL = (
    *_EVENT,
    *(f"{side}_{column}" for side in ("winner", "loser") for column in _PLAYER),
    *(f"{side}_{column}" for side in "wl" for column in _SERVE),
)
_ROUNDS = ("Q1", "Q2", "Q3", "Q4", "R128", "R64", "R32", "R16", "RR", "QF", "SF", "BR", "F")


def read_results(folder: Path) -> pl.DataFrame:
    """Every result in `folder` once, in order of play. Columns end in 1 for the winner.

    `day` is the event's first day, as an ordinal. `settled` is the first day on which the match
    was certainly in the past. What was not recorded is null.
    """
    rows = pl.concat(_read_file(file) for file in results_files(folder))
    if rows.is_empty():
        raise MatchflowError(f"the results files in {folder} hold no results")
    sets = pl.col("score").str.replace_all(r"\(.*?\)|\[.*?\]", "")
    results = rows.select(
        "tour",
        "day",
        "has_ranks",
        event=pl.coalesce("tourney_id", "tourney_name", pl.lit("")),
        event_name=pl.col("tourney_name").fill_null(""),
        slam=pl.col("tourney_level").eq_missing("G"),
        team=pl.col("tourney_level").eq_missing("D"),
        surface=pl.col("surface")
        .str.to_lowercase()
        .replace_strict(SURFACES, default=0, return_dtype=pl.Int64),
        round=pl.col("round").replace_strict(
            _ROUNDS, range(len(_ROUNDS)), default=_ROUNDS.index("RR"), return_dtype=pl.Int64
        ),
        five_sets=pl.col("best_of").eq_missing("5"),
        complete=pl.col("score").str.contains(r"^[\d\s()\[\]-]+$").fill_null(False),
        games1=_total(sets.str.extract_all(r"\d{1,2}-")),
        games2=_total(sets.str.extract_all(r"-\d{1,2}")),
        **_player("winner", 1),
        **_player("loser", 2),
    )
    order = ("day", "tour", "event", "round")
    return (
        results.filter(pl.col("key1") != pl.col("key2"))
        .unique((*order, "key1", "key2"), keep="first", maintain_order=True)
        .sort(order, maintain_order=True)
        .with_columns(settled=pl.col("day") + _days_to_finish())
    )


def _read_file(file: Path) -> pl.DataFrame:
    if (text := decode_file(file)) is None:
        raise MatchflowError(f"{file} is not text that can be read: save it as CSV UTF-8")
    try:
        rows = pl.read_csv(text.output(), infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise MatchflowError(f"{file} is not a CSV file: {str(error).splitlines()[0]}") from error
    if missing := [column for column in REQUIRED if column not in rows.columns]:
        raise MatchflowError(f"{file} is not a results file: it has no {', '.join(missing)}")
    date = pl.col("tourney_date").str.replace_all("-", "").str.to_date("%Y%m%d", strict=False)
    rows = rows.filter(pl.any_horizontal(pl.all().is_not_null())).select(
        *REQUIRED,
        *(pl.col(c) if c in rows.columns else pl.lit(None, pl.String).alias(c) for c in _OPTIONAL),
        tour=pl.lit(file.name[:3].lower()),
        day=date.cast(pl.Int64) + 719_163,  # from days since 1970 to date.toordinal()
    )
    rows = rows.with_columns(has_ranks=pl.col("winner_rank").is_not_null().any())
    faulty = rows.select(pl.any_horizontal(pl.col("day", "winner_name", "loser_name").is_null()))
    if (bad := faulty.to_series().arg_true()).len():
        raise MatchflowError(f"{file}, row {bad[0] + 2}: needs two names and a date like 20230703")
    return rows


def _total(numbers: pl.Expr) -> pl.Expr:
    digits = pl.element().str.strip_chars("-").cast(pl.Int64, strict=False)
    return numbers.list.eval(digits).list.sum().fill_null(0)


def _number(column: str, least: float, most: float) -> pl.Expr:
    value = pl.col(column).cast(pl.Float64, strict=False)
    return pl.when(value.is_between(least, most)).then(value)


def _player(side: str, number: int) -> dict[str, pl.Expr]:
    served = _number(f"{side[0]}_svpt", 1, 1_000)
    held = _number(f"{side[0]}_1stWon", 0, 1_000) + _number(f"{side[0]}_2ndWon", 0, 1_000)
    columns = {
        "key": pl.col("tour") + ":" + pl.coalesce(f"{side}_id", f"{side}_name"),
        "name": pl.col(f"{side}_name"),
        "nation": pl.col(f"{side}_ioc").fill_null(""),
        "age": _number(f"{side}_age", 10, 70),
        "rank": _number(f"{side}_rank", 1, 5_000),
        "rank_points": _number(f"{side}_rank_points", 0, 50_000),
        "served": served,
        "serves_won": pl.when(held <= served).then(held),
    }
    return {f"{name}{number}": column for name, column in columns.items()}


def _days_to_finish() -> pl.Expr:
    """Results bear their event's first day, so allow for the longest that a round can take."""
    large_draw = (pl.col("round") == _ROUNDS.index("R128")).any().over("day", "tour", "event")
    closing_round = pl.col("round") >= _ROUNDS.index("SF")
    return (
        pl.when(pl.col("slam") | large_draw)
        .then(16)
        .when(closing_round | (pl.col("round") == _ROUNDS.index("RR")) & ~pl.col("team"))
        .then(10)
        .otherwise(7)
    )
