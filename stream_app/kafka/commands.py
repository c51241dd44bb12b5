"""`matchflow export`, `delete` and `rejections`: what the topics hold."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.core import ParameterSource

from stream_app import options

if TYPE_CHECKING:
    from stream_app.kafka.cluster import Cluster

Result = TypeVar("Result")

SHOWN_BYTES = 200
_WEAKEST_FIRST = (ParameterSource.DEFAULT, ParameterSource.ENVIRONMENT, ParameterSource.COMMANDLINE)


def _where(command: Callable[..., None]) -> Callable[..., None]:
    return options.kafka(options.kafka_port(options.data_dir(command)))


@click.command()
@click.option("--match", "match_id", metavar="ID", help="The match. Without it, list them all.")
@click.option("--run", type=click.IntRange(0), metavar="RUN", help="Default: the highest.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The JSON Lines file to write. Default: standard output.",
)
@_where
def export(match_id: str | None, run: int | None, out: Path | None, **where: Any) -> None:
    """Save a live match's input, to replay, analyze or report on it.

    With no server running, this reads the data folder.

    \b
    Examples:
      matchflow export
      matchflow export --match court-1 --out court-1.jsonl
    """
    from stream_app.kafka import archive

    if match_id is None:
        if out or run is not None:
            raise click.UsageError("--out and --run need --match")
        rows = [
            (m.match_id, str(m.run), _local(m.time), str(len(m.messages)), " v ".join(m.players))
            for m in _ask(archive.stored_matches, **where)
        ]
        if rows:
            _echo_table([("MATCH", "RUN", "LAST MESSAGE", "MESSAGES", "PLAYERS"), *rows])
        else:
            click.echo("No live match is stored.")
        return
    match = _ask(lambda cluster: archive.stored_match(cluster, match_id, run), **where)
    lines = archive.as_json_lines(match.messages)
    if out is None:
        click.echo(lines, nl=False)
    else:
        out.write_bytes(lines)
        click.echo(f"Wrote {len(match.messages)} messages to {out}")


@click.command()
@click.option("--match", "match_id", metavar="ID", required=True, help="The match.")
@click.option("--yes", is_flag=True, help="Do not ask first. Only a terminal is ever asked.")
@_where
def delete(match_id: str, yes: bool, **where: Any) -> None:
    """Delete every run of a match from the archive, and take it off air.

    \b
    Example:
      matchflow delete --match court-1
    """
    from stream_app.kafka.archive import delete_match

    if not yes and sys.stdin.isatty():
        click.confirm(f"Delete {match_id!r} for good? `matchflow export` saves a copy.", abort=True)
    _ask(lambda cluster: delete_match(cluster, match_id), **where)
    click.echo(f"Deleted {match_id!r}")


@click.command()
@click.option("--match", "match_id", metavar="ID", help="Only those of this match.")
@click.option(
    "--last", type=click.IntRange(1), metavar="N", default=20, show_default=True, help="How many."
)
@click.option("--json", "as_json", is_flag=True, help="Print whole records, as JSON Lines.")
@_where
def rejections(match_id: str | None, last: int, as_json: bool, **where: Any) -> None:
    """Show recent input that could not be used, and why.

    \b
    Example:
      matchflow rejections --match court-1
    """
    from stream_app.kafka.rejections import recent_rejections
    from stream_app.messages import encode

    found = _ask(lambda cluster: recent_rejections(cluster, last, match_id), **where)
    if not (found or as_json):
        click.echo("No rejections.")
    for each in found:
        if as_json:
            click.echo(encode(each))
            continue
        place = f"partition {each.partition} offset {each.offset}"
        if each.match_id is not None:
            place = each.match_id if each.seq is None else f"{each.match_id} seq {each.seq}"
        original = each.original[:SHOWN_BYTES].decode(errors="backslashreplace")
        more = "..." * (len(each.original) > SHOWN_BYTES)
        click.echo(_inert(f"{_local(each.time)}  {place}: {each.reason}"))
        click.echo(_inert(f"    {original}{more}"))


def _ask(question: Callable[["Cluster"], Awaitable[Result]], **where: Any) -> Result:
    import asyncio

    from stream_app.local.stored import stored_cluster

    context = click.get_current_context()
    folder, port = (
        _WEAKEST_FIRST.index(context.get_parameter_source(name))
        for name in ("data_dir", "kafka_port")
    )

    async def main() -> Result:
        async with stored_cluster(**where, folder_first=folder > port) as cluster:
            return await question(cluster)

    return asyncio.run(main())


def _local(time_ms: int) -> str:
    """A feed chooses its own timestamps, so one may be no date at all."""
    try:
        return f"{datetime.fromtimestamp(time_ms / 1000):%Y-%m-%d %H:%M:%S}"
    except (ValueError, OverflowError, OSError):
        return str(time_ms)


def _inert(text: str) -> str:
    """A feed's text, with nothing left in it that a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _echo_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[_inert(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
