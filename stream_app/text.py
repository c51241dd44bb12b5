"""Users' text files, as spreadsheets and editors save them."""

from pathlib import Path

import charset_normalizer


def decode_file(path: Path) -> charset_normalizer.CharsetMatch | None:
    """In the first of UTF-8, UTF-16 and Windows-1252 that fits.

    Left to judge how much the text looks like prose, the library takes sound UTF-8 for the last.
    """
    return charset_normalizer.from_path(
        path,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=9,
    ).best()
