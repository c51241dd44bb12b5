import pytest

from stream_app.bundle import load_bundle


@pytest.fixture(scope="package")
def bundle():
    return load_bundle()
