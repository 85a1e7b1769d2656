import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from tests.support.clients import Clients
from tests.support.server import ROOT, SANITIZED, Server
from tests.support.upstream import Host, Index

set_hypothesis_home_dir(ROOT / ".cache/hypothesis")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=400,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def program():
    return SANITIZED


@pytest.fixture
def start_server(program, tmp_path_factory):
    started = []

    def start(*flags, env=None):
        started.append(Server(program, tmp_path_factory.mktemp("server"), flags, env))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def clients(server, tmp_path):
    return Clients(tmp_path, f"{server.url}/simple/")


@pytest.fixture
def host():
    with Host() as host:
        yield host


@pytest.fixture
def other_host():
    with Host() as host:
        yield host


@pytest.fixture
def index(host):
    return Index(host)


@pytest.fixture
def cache(start_server, index):
    """A server that caches the index."""
    return start_server("--upstream", index.url, "--upstream-mode", "cache")
