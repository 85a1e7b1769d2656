"""Each stated limit, on the release build, with its memory and CPU time capped."""

import http.client
import resource
import socket
import subprocess
import zipfile
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from tests.support.archives import INFO, repacked, with_declared_size
from tests.support.clients import Clients, installed_mark
from tests.support.server import RELEASE
from tests.support.waiting import wait_until
from tests.support.wheels import bulky_wheel, make_wheel, metadata_bytes
from tests.support.wire import connect, get_request, read_all, start_upload

MIB = 1 << 20
WHEEL = make_wheel(mark="here")


@pytest.fixture(scope="module")
def program():
    return RELEASE


@pytest.fixture
def start_server(start_server):
    def start(*flags):
        server = start_server(*flags)
        for kind, cap in [(resource.RLIMIT_DATA, 192 * MIB), (resource.RLIMIT_CPU, 30)]:
            resource.prlimit(server.process.pid, kind, (cap, resource.RLIM_INFINITY))
        return server

    return start


def assert_refused(response, status, cause):
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def test_uploads(start_server):
    server = start_server("--max-upload", "1M")
    assert_refused(server.post(bulky_wheel(MIB)), 413, "--max-upload")
    head = (
        f"POST /legacy/ HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.admin}\r\n"
        f"Content-Type: multipart/form-data; boundary=xx\r\nContent-Length: {1 << 40}\r\n\r\n"
    )
    assert b"--max-upload" in read_all(connect(server, head.encode())).split(b"\r\n")[0]
    assert server.stored_files() == []


def test_an_early_refusal_does_not_reset_a_sender(server):
    head = b"POST /legacy/ HTTP/1.1\r\nHost: x\r\nContent-Length: 9999999\r\n\r\n"
    with connect(server, head + bytes(50_000)) as connection, connection.makefile("rb") as answer:
        assert answer.read().startswith(b"HTTP/1.1 401")


def test_an_upload_larger_than_the_servers_memory(start_server):
    server = start_server()
    server.publish(bulky_wheel(40 * MIB))
    assert server.peak_memory_mib() < 32


def test_fields(server):
    assert_refused(server.post(WHEEL, {"notes": "x" * (256 * 1024 + 1)}), 413, "262144 bytes")
    many = {f"label.n{number}": "1" for number in range(257)}
    assert_refused(server.post(WHEEL, many), 413, "256 fields")
    long = {f"label.n{number}": "1" * 250_000 for number in range(5)}
    assert_refused(server.post(WHEEL, long), 413, "1048576 bytes")


def test_archives(server):
    bomb = repacked({"demo/a.bin": b"", "demo/b.bin": b""})
    for path in ("demo/a.bin", "demo/b.bin"):
        bomb = with_declared_size(bomb, path, 3 << 30)
    crowd = {f"{number}": b"" for number in range(100_000)}
    wordy = {f"{number}".zfill(4000): b"" for number in range(4300)}
    long = {f"{INFO}/METADATA": metadata_bytes("demo", "1.0") + bytes(8 * MIB)}
    for dist, cause in [
        (bomb, "expands to more than 4096 MiB"),
        (repacked(crowd, zipfile.ZIP_STORED), "more than 100000 members"),
        (repacked(wordy, zipfile.ZIP_STORED), "list of members is larger than 16 MiB"),
        (repacked(long), "METADATA' is larger than 8 MiB"),
    ]:
        assert_refused(server.post(dist), 413, cause)


def test_headers_and_urls(server):
    assert server.get("/simple/", headers={"Cookie": "a=" + "x" * 8000}).status_code == 200
    assert server.get("/simple/", headers={"X-Long": "x" * 21_000}).status_code == 431
    assert server.get("/simple/" + "x" * 21_000).status_code == 414


def test_pastes_and_json(server):
    for route in ("match", "diagnose"):
        assert server.request("POST", f"/api/v1/{route}", data="x" * (256 * 1024)).ok
        refused = server.request("POST", f"/api/v1/{route}", data="x" * (256 * 1024 + 1))
        assert_refused(refused, 413, "262144 bytes")
    chunks = (b"x" * 1024 for _ in range(300))
    assert_refused(server.request("POST", "/api/v1/match", data=chunks), 413, "262144 bytes")

    def post(text):
        return server.request("POST", "/api/v1/advisories", server.admin, data=text)

    assert_refused(post(" " * (MIB + 1)), 413, "1048576 bytes")
    assert_refused(post('{"a":' + "[" * 16 + "]" * 16 + "}"), 400, "deeper than 16 levels")
    assert_refused(post('{"a":' * 100_000), 400, "depth")


def test_selectors(server):
    def view(count):
        return server.get("".join(f"/label.n{n}=1" for n in range(count)) + "/simple/")

    assert view(32).status_code == 200
    assert_refused(view(33), 400, "32")


def test_connections(start_server):
    server = start_server("--max-connections", "8")
    held = [connect(server) for _ in range(8)]
    refused = server.get("/simple/")
    assert_refused(refused, 503, "--max-connections")
    assert (refused.headers["Connection"], refused.headers["Retry-After"]) == ("close", "5")
    assert read_all(connect(server)) == b""
    held.pop().close()
    wait_until(lambda: server.get("/simple/").ok)


def test_concurrent_uploads(start_server):
    server = start_server("--max-concurrent-uploads", "2")
    held = [start_upload(server, bulky_wheel(MIB, version=version)) for version in "12"]
    wait_until(lambda: server.metric("uploads_in_progress") == 2)
    assert_refused(server.post(WHEEL), 503, "--max-concurrent-uploads")
    for connection, rest in held:
        connection.sendall(rest)
        assert read_all(connection).startswith(b"HTTP/1.1 200")
    wait_until(lambda: server.metric("uploads_in_progress") == 0)
    server.publish(WHEEL)


def trickle(connection):
    """Ten bytes a second, until the server answers or hangs up."""
    connection.settimeout(0.1)
    for _ in range(600):
        with suppress(TimeoutError):
            try:
                connection.send(b"x")
                return connection.recv(1000)
            except ConnectionError:
                return b""
    pytest.fail("the connection was never closed")


def test_the_minimum_rate(start_server):
    server = start_server()
    url = server.post(bulky_wheel(24 * MIB)).json()["url"]
    server.stop()
    server.start(["--timeout", "1"])
    idle, unread = connect(server), connect(server, get_request(url))
    unread.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
    assert trickle(connect(server, b"GET / HTTP/1.1\r\nX-Slow: ")) == b""
    assert trickle(start_upload(server, bulky_wheel(MIB, "other"))[0]).startswith(b"HTTP/1.1 408")
    assert read_all(idle) == b""
    wait_until(lambda: server.metric("connections") == 1)
    assert len(read_all(unread)) < 24 * MIB
    assert len(server.stored_files()) == 1


def test_a_slow_but_steady_upload_outlasts_the_timeout(start_server):
    server = start_server("--timeout", "2")
    connection, rest = start_upload(server, bulky_wheel(MIB))
    connection.settimeout(0.1)
    for start in range(0, len(rest) - 12_000, 12_000):
        connection.sendall(rest[start : start + 12_000])
        with pytest.raises(TimeoutError):
            connection.recv(1)
    connection.settimeout(60)
    connection.sendall(rest[start + 12_000 :])
    assert read_all(connection).startswith(b"HTTP/1.1 200")


def test_pip_installs_beside_a_thousand_idle_and_trickling_connections(start_server, tmp_path):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    server = start_server("--timeout", "600")
    server.publish(WHEEL)
    body = b"POST /api/v1/match HTTP/1.1\r\nHost: x\r\nContent-Length: 99999\r\n\r\nx"
    beginnings = [b"", b"", b"GET / HTTP/1.1\r\nX-Slow: ", body]
    held = [connect(server, beginning) for beginning in beginnings * 250]
    wait_until(lambda: server.metric("connections") > 1000)
    for connection in held[2::4] + held[3::4]:
        connection.send(b"x")
    Clients(tmp_path, f"{server.url}/simple/").run("pip", "install", "--target", "site", "demo")
    assert installed_mark(tmp_path / "site", "demo") == "here"
    assert server.metric("connections") > 1000 and server.peak_memory_mib() < 64
    for connection in held:
        connection.close()


def test_distinct_views_do_not_grow_memory(start_server):
    server = start_server("--page-cache", "1M")
    server.publish(WHEEL)
    client = http.client.HTTPConnection(urlsplit(server.url).netloc)

    def memory_after(numbers):
        for number in numbers:
            client.request("GET", f"/label.n={number}/simple/demo/")
            assert WHEEL.sha256.encode() in client.getresponse().read()
        return server.memory_mib()

    settled = memory_after(range(1000))
    assert memory_after(range(1000, 5000)) < settled + 1
    assert MIB * 0.9 < server.metric("page_cache_bytes") <= MIB


def test_the_release_build_is_hardened():
    options = ["--wide", "--segments", "--dynamic", "--dyn-syms"]
    facts = subprocess.check_output(["readelf", *options, RELEASE], text=True)
    for mark in ("NOW PIE", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail", "printf_chk"):
        assert mark in facts
    [stack] = (line for line in facts.splitlines() if "GNU_STACK" in line)
    assert " RW " in stack
