import pytest

from tests.faults.rig import QUICK
from tests.stack import Roles


@pytest.fixture
def roles(kafka, tmp_path):
    with Roles(kafka, tmp_path / "data", QUICK) as roles:
        yield roles
