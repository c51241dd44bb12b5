"""Finding the results files in a folder."""

import re
from pathlib import Path

from stream_app.errors import MatchflowError

_SINGLES_FILE = re.compile(r"(atp|wta)_matches_(?!doubles).*\.csv", re.IGNORECASE)


def results_files(folder: Path) -> list[Path]:
    """The singles results in `folder` and one level below it."""
    found = (*folder.glob("*"), *folder.glob("*/*"))
    files = sorted(file for file in found if _SINGLES_FILE.fullmatch(file.name))
    if not files:
        raise MatchflowError(
            f"{folder} holds no results files, such as atp_matches_2023.csv or wta_matches_2023.csv"
        )
    return files
