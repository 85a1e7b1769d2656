import pytest

from tests.support.faulty_proxy import FaultyProxy
from tests.support.nginx import Nginx
from tests.support.seaweed import Seaweed


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    store = Seaweed(tmp_path_factory.mktemp("seaweed"))
    yield store
    store.close()


@pytest.fixture
def bucket(seaweed):
    return seaweed.new_bucket()


@pytest.fixture
def nginx(tmp_path_factory):
    proxy = Nginx(tmp_path_factory.mktemp("nginx"))
    yield proxy
    proxy.stop()


@pytest.fixture
def faulty_proxy(bucket):
    between = FaultyProxy(bucket)
    yield between
    between.close()
