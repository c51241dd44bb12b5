"""Downloads the public point-by-point files and results."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from stream_app.errors import MatchflowError

COMMIT = "83733587353df8a41f2fd4f516147d5aa83f5a8d"
SOURCE = f"https://raw.githubusercontent.com/Aneeshers/tennis-sackmann-archive/{COMMIT}"
LICENCE = """\
This data was collected by Jeff Sackmann / Tennis Abstract and is licensed CC BY-NC-SA 4.0
(https://creativecommons.org/licenses/by-nc-sa/4.0/): give credit, use it non-commercially,
and share what you make of it under the same licence."""
POINT_YEARS = range(2011, 2025)
RESULT_YEARS = range(2008, 2027)
SLAMS = ("ausopen", "frenchopen", "wimbledon", "usopen")
TIMEOUT = 30
AT_ONCE = 4

Wanted = list[tuple[str, Path]]
"""Each file's path at the source, and its place here."""


class NotFetched(MatchflowError):
    """No fetched file can hold what was asked for."""


def wanted_files(data_dir: Path, years: Iterable[int], *, doubles: bool) -> Wanted:
    """Not all of them exist: some slams were never published."""
    results = [f"{tour}/{tour}_matches_{y}.csv" for tour in ("atp", "wta") for y in RESULT_YEARS]
    points = [
        f"slam_pointbypoint/{year}-{slam}-{kind}{draw}.csv"
        for year in years
        for slam in SLAMS
        for draw in (("", "-doubles", "-mixed") if doubles else ("",))
        for kind in ("matches", "points")
    ]
    return [
        (path, data_dir / folder / Path(path).name)
        for folder, paths in (("results", results), ("points", points))
        for path in paths
    ]


def fetch(source: str, wanted: Wanted, advance: Callable[[float, str], None]) -> list[Path]:
    """Download what is not here yet, each file whole or not at all. Returns all that is here."""
    from concurrent.futures import ThreadPoolExecutor

    if not re.match(r"https?://", source):
        raise MatchflowError(f"--source must begin with http:// or https://: {source!r}")
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        downloads = [pool.submit(_download, f"{source.rstrip('/')}/{at}", to) for at, to in wanted]
        for done, (download, (_, file)) in enumerate(zip(downloads, wanted, strict=True), 1):
            download.result()
            advance(done / len(wanted), file.name)
    finally:
        pool.shutdown(cancel_futures=True)
    here = [file for _, file in wanted if file.exists()]
    if not here:
        raise MatchflowError(f"{source} has none of the files; name another copy with --source")
    return here


def _download(url: str, file: Path) -> None:
    import pooch
    import requests

    def checked(url: str, temporary: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=1 << 16)(url, temporary, None)
        with Path(temporary).open("rb") as content:
            if not re.search(rb"match_id|tourney_date", content.readline(10_000)):
                raise MatchflowError(f"{url} is not a tennis data file; is a proxy in the way?")

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, None, file.name, file.parent, downloader=checked)
    except requests.HTTPError as error:
        if (status := getattr(error.response, "status_code", None)) != 404:
            raise MatchflowError(f"cannot fetch {url}: HTTP {status}") from error
    except requests.RequestException as error:
        raise MatchflowError(
            f"cannot fetch {url} ({type(error).__name__}); run it again, or give another --source"
        ) from error


def fetched_files(data_dir: Path, select: Sequence[str]) -> list[Path]:
    """The fetched points files that may hold these matches. An id names its own file."""
    files = sorted((data_dir / "points").glob("*-points*.csv"))
    events = [re.fullmatch(r"(\d{4}-[a-z]+)-\w+", query.lower()) for query in select]
    if events and all(events):
        files = [f for f in files if f.name.startswith(tuple(e[1] for e in events if e))]
    if not files:
        raise NotFetched(
            f"no fetched file holds {', '.join(select) or 'a match'}: "
            "give a FILE, or run `matchflow data fetch`"
        )
    return files
