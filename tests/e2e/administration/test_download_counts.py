"""A download counts once it has gone out whole."""

import random

import pytest

from tests.support.upstream import Answer, fetch, keeping
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel
from tests.support.wire import connect, get_request, read_all, slow_reader, status_of

WHEEL = make_wheel(files={"demo/data": random.Random(1).randbytes(8 << 20)})
URL = f"/files/{WHEEL.sha256}/{WHEEL.filename}"


def downloads(server):
    wait_until(lambda: server.metric("connections") == 1, "the other requests have ended")
    return server.api("GET", f"builds/{WHEEL.sha256}")["downloads"]


@pytest.mark.parametrize("failure", [Answer(status=500), Answer(WHEEL.data[::-1])])
def test_what_an_upstream_fails_to_give_does_not_count(start_server, index, host, failure):
    flags = ["--upstream", index.url, "--upstream-mode", "cache"]
    cache, file = start_server(*flags), index.add(WHEEL)
    cache.files("demo")
    host.answers[file.path] = failure
    for _ in range(5):
        assert len(read_all(connect(cache, get_request(URL))).partition(b"\r\n\r\n")[2]) < file.size
    assert downloads(cache) == 0 and keeping(cache, file.sha256) == "unfetched"
    cache.stop()
    host.answers[file.path] = file.answer()
    cache.start(flags)
    fetch(cache, file)
    assert downloads(cache) == 1


def test_what_a_client_abandons_does_not_count(server):
    server.publish(WHEEL)
    with slow_reader(server.port, URL) as reader:
        assert status_of(reader) == 200
    assert downloads(server) == 0
    for headers in ({}, {"Range": "bytes=0-"}, {"If-None-Match": '"another"'}):
        assert server.get(URL, headers=headers).content == WHEEL.data
    assert downloads(server) == 3
