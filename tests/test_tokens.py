import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from stream_app.errors import MatchflowError
from stream_app.tokens import operator_token


def test_roles_that_start_together_agree_on_one_token_that_only_its_owner_can_read(tmp_path):
    folder = tmp_path / "new"
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(operator_token, [folder] * 8))) == 1
    [file] = folder.iterdir()
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600


def test_a_given_token_is_used_unless_it_is_short(tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHFLOW_TOKEN", "long-enough-to-be-safe")
    assert operator_token(tmp_path) == "long-enough-to-be-safe"
    monkeypatch.setenv("MATCHFLOW_TOKEN", "tennis")
    with pytest.raises(MatchflowError, match="at least 16"):
        operator_token(tmp_path)
