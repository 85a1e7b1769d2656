import pytest

from tests.support.server import RELEASE


@pytest.fixture(scope="session")
def program():
    return RELEASE
