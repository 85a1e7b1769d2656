import pytest

from tests.support.server import RELEASE
from tests.support.wanderer import Wanderer


@pytest.fixture
def program():
    return RELEASE


@pytest.mark.parametrize("seed", range(1, 21))
def test_many_seeds_meet_no_failure(start_server, index, tmp_path, seed):
    server = start_server(*(["--upstream", index.url] if seed % 2 else []))
    Wanderer(server, seed).wander(1000, tmp_path)
    assert server.log.read_text() == ""
