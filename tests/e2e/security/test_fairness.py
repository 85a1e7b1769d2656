"""No visitor takes the server from the others. `make bench` has the times."""

import json
import os
import random
import select
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support import large
from tests.support.clients import Clients, installed_mark
from tests.support.crowds import versions
from tests.support.repository import Reopened
from tests.support.server import RELEASE, Server, launcher
from tests.support.upstream import Answer
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel
from tests.support.wire import connect, get_request, post_request, read_all, slow_reader, status_of

OTHER = "127.0.0.2"
WHEEL = make_wheel(mark="here")
FILE = f"/files/{WHEEL.sha256}/{WHEEL.filename}"
LISTING = "/api/v1/builds?limit=1000"


@pytest.fixture(scope="module")
def program():
    return RELEASE


@pytest.fixture
def crowded(server):
    large.fill(RELEASE, server.data, 3000)
    server.publish(WHEEL)
    return server


def table_request(number):
    return get_request(f"/?limit=200&sort=-size&driver=550.{number}")


def answered(connections):
    poll = select.poll()
    for connection in connections:
        poll.register(connection, select.POLLIN)
    return len(poll.poll(0))


def test_others_do_not_wait_behind_one_visitors_searches(crowded):
    hog = [connect(crowded, table_request(number)) for number in range(40)]
    wait_until(lambda: answered(hog))
    for path in ("/healthz", FILE, "/simple/demo/"):
        assert crowded.get(path).ok
    assert status_of(connect(crowded, table_request(99), OTHER)) == 200
    assert answered(hog) < 20
    for connection in hog:
        assert read_all(connection)[9:12] in (b"200", b"503")


def test_a_visitor_who_queues_too_much_is_turned_away_alone(crowded):
    hog = [connect(crowded, table_request(number)) for number in range(400)]
    refusal = read_all(hog[-1])
    assert refusal.startswith(b"HTTP/1.1 503") and b"Retry-After" in refusal
    assert status_of(connect(crowded, table_request(999), OTHER)) == 200
    crowded.process.kill()
    crowded.process.communicate()
    crowded.start()


def test_slow_readers_hold_only_their_answers_and_only_so_many(crowded):
    readers = [slow_reader(crowded.port, LISTING) for _ in range(12)]
    assert [status_of(reader) for reader in readers] == [200] * 12
    assert crowded.peak_memory_mib() < 64
    more = [slow_reader(crowded.port, LISTING) for _ in range(48)]
    assert {status_of(reader) for reader in more} == {200, 503}
    assert crowded.peak_memory_mib() < 80

    other = read_all(connect(crowded, get_request(LISTING), OTHER))
    assert len(json.loads(other.partition(b"\r\n\r\n")[2])["builds"]) == 1000
    assert len(crowded.files("torch")) > 100
    for reader in readers + more:
        reader.close()
    wait_until(lambda: crowded.get(LISTING).ok)


def test_a_few_addresses_leave_room_for_a_newcomer(crowded):
    readers = []
    for source in range(2, 8):
        for _ in range(30 if source < 4 else 4):
            readers.append(slow_reader(crowded.port, LISTING, f"127.0.0.{source}"))
            status = status_of(readers[-1])
        assert status == 503 or source == 2
        assert crowded.get("/api/v1/builds?limit=100").status_code == 200
        assert crowded.get(LISTING).status_code == 200
    assert crowded.peak_memory_mib() < 96
    for reader in readers:
        reader.close()


def test_a_slow_upstream_keeps_neither_its_clients_nor_hosted_projects_out(
    start_server, index, host
):
    cache = start_server("--upstream", index.url, "--upstream-mode", "cache")
    ours = cache.publish(make_wheel("ours", headers=["Summary: " + "x" * 26000]))
    big = make_wheel("big", files={"big/data": random.Random(1).randbytes(1 << 20)})
    gate = threading.Event()
    host.answers[index.add(big).path] = Answer(big.data, stop_at=300_000, gate=gate)
    cache.files("big")
    request = get_request(f"/files/{big.sha256}/{big.filename}")
    clients = [connect(cache, request, source) for source in ["127.0.0.1"] * 200 + [OTHER] * 60]
    try:
        assert {status_of(client) for client in clients} == {200}
        metadata = get_request(f"/files/{ours.sha256}/{ours.filename}.metadata")
        for source in ("127.0.0.1", OTHER, "127.0.0.3"):
            answer = read_all(connect(cache, metadata, source))
            assert answer[9:12] == b"200" and len(answer) > 26000
    finally:
        gate.set()
    assert all(read_all(client).endswith(big.data) for client in clients)
    assert host.whole_fetches() == 1 and cache.peak_memory_mib() < 64


def test_slow_readers_of_dropped_pages_are_bounded_too(start_server):
    server = start_server("--page-cache", "2M")
    large.load(RELEASE, server.data, versions(2000))
    readers = []
    for number in range(150):
        path = f"/driver=550.{number}/simple/p/"
        server.get(path, headers={"Accept": None, "Accept-Encoding": None, "Host": "x"})
        readers.append(slow_reader(server.port, path))
        status_of(readers[-1])
    memory_files = [fd for fd in descriptors(server) if "memfd" in os.readlink(fd)]
    assert server.peak_memory_mib() + sum(map(os.path.getsize, memory_files)) / 2**20 < 64
    for reader in readers:
        reader.close()


def test_a_page_of_very_large_builds_ends_early_and_leads_on(server):
    notes = {f"l{number}": "x" * 60000 for number in range(16)}
    for version in range(12):
        wheel = server.publish(make_wheel(version=str(version)))
        server.api("PATCH", f"builds/{wheel.sha256}", {"notes": notes})
    first = server.get(LISTING).json()
    assert len(first["builds"]) == 9
    assert len(server.get(first["next"]).json()["builds"]) == 3


def test_one_address_cannot_keep_all_connections(start_server):
    server = start_server("--max-connections", "16")
    hog = [connect(server) for _ in range(600)]
    wait_until(lambda: answered(hog) >= 600 - 16 - 128, "most are turned away")
    others = [connect(server, get_request("/healthz")[:-2], OTHER) for _ in range(8)]
    for connection in others:
        connection.sendall(b"\r\n")
    assert [status_of(connection) for connection in others] == [200] * 8
    for connection in hog:
        connection.close()


def test_200_installs_from_one_address_pass(crowded, tmp_path):
    """Each asks what install.sh and pip do, without their retries, and for a view of its own."""

    def install(number):
        machine = f"gpu=rtx-4090\ndriver=550.{number}\npython=3.11\nplatform=linux\n"
        requests = [
            get_request("/install.sh"),
            post_request("/api/v1/match?project=torch", machine),
            get_request(f"/driver=550.{number}/simple/torch/"),
            get_request(f"/driver=550.{number}/simple/demo/"),
            get_request(FILE),
        ]
        return {read_all(connect(crowded, request))[9:12] for request in requests}

    with ThreadPoolExecutor(200) as pool:
        statuses = pool.map(install, range(200))
        Clients(tmp_path, f"{crowded.url}/simple/").run("pip", "install", "-t", "site", "demo")
        assert set().union(*statuses) == {b"200"}
    assert installed_mark(tmp_path / "site", "demo") == "here"


def descriptors(server):
    folder = f"/proc/{server.process.pid}/fd"
    return [path for name in os.listdir(folder) if os.path.exists(path := f"{folder}/{name}")]


def test_cached_pages_leave_descriptors_for_requests(tmp_path):
    large.load(RELEASE, tmp_path / "data", versions(100))
    server = Server(launcher(tmp_path, "prlimit", "--nofile=256"), tmp_path)
    try:
        server.publish(WHEEL)
        before = len(descriptors(server))
        for number in range(300):
            page = server.get(f"/driver=550.{number}/simple/p/", headers={"Accept-Encoding": None})
            assert page.ok and len(page.content) > 16 << 10
            assert len(descriptors(server)) <= before + min(number, 16) + 8
        assert server.get(FILE).content == WHEEL.data
        assert "allows only 88 connections" in server.log.read_text()
    finally:
        server.stop()


@pytest.mark.parametrize("size", [5, 40, 1000])
def test_8_kib_of_cookies_fit_however_they_are_cut(server, size):
    cookies = ("a=".ljust(size - 2, "b") + "; ") * (8192 // size)
    assert server.get("/simple/", headers={"Cookie": cookies}).status_code == 200


def test_a_replica_serves_a_cached_page_while_its_follower_holds_the_lock(server, tmp_path):
    server.publish(WHEEL)
    replica = Reopened(RELEASE, tmp_path, "")
    replica.data.mkdir()
    with closing(sqlite3.connect(server.data / "catalog.sqlite")) as original:
        original.execute("VACUUM INTO ?", (str(replica.data / "catalog.sqlite"),))
    replica.start(["--replica", server.url])
    try:
        wait_until(lambda: replica.listed("demo") and replica.metric("page_cache_hits_total") > 1)
        with closing(sqlite3.connect(replica.data / "catalog.sqlite")) as follower:
            follower.execute("BEGIN EXCLUSIVE")
            # Enough to outlast several looks at the catalog.
            for _ in range(600):
                assert replica.listed("demo") == [WHEEL.sha256]
    finally:
        replica.stop()
