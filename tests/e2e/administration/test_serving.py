"""The server as a process: stopping, monitoring, and as a replica."""

import json
import signal
import sqlite3
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.server import Server, traced
from tests.support.waiting import wait_until
from tests.support.wheels import bulky_wheel, make_wheel
from tests.support.wire import connect, get_request, read_all, start_upload

WHEEL = make_wheel(mark="here")


def refuses_connections(server):
    try:
        connect(server).close()
    except ConnectionError:
        return True
    return False


def test_sigterm_lets_transfers_finish(server):
    old, new = bulky_wheel(16 << 20), bulky_wheel(1 << 20, version="2.0")
    download = connect(server, get_request(server.post(old).json()["url"]))
    assert download.recv(12) == b"HTTP/1.1 200"
    idle, (upload, rest) = connect(server), start_upload(server, new)
    wait_until(lambda: len(server.stored_files()) == 2)
    server.process.terminate()
    wait_until(lambda: refuses_connections(server))
    upload.sendall(rest)
    assert read_all(upload).startswith(b"HTTP/1.1 200")
    assert read_all(download).endswith(old.data)
    assert (server.process.wait(60), read_all(idle), server.log.read_text()) == (0, b"", "")
    server.start()
    assert server.listed("demo") == [old.sha256, new.sha256]


@pytest.mark.parametrize("seconds", ["1", "600"])
def test_the_wait_ends_at_its_time_or_at_a_second_signal(start_server, seconds):
    server = start_server("--stop-timeout", seconds)
    with start_upload(server, bulky_wheel(1 << 20))[0]:
        wait_until(server.stored_files)
        server.process.terminate()
        if seconds == "600":
            wait_until(lambda: refuses_connections(server))
            server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
    assert "unfinished" in server.log.read_text() and server.stored_files() == []


def test_clients_that_connect_at_the_moment_of_sigterm_do_not_abort_the_server(tmp_path):
    """Only the main thread is slowed, so a woken event thread drops the listening socket first."""
    program = traced(tmp_path, "-e", "trace=epoll_ctl", "-e", "inject=epoll_ctl:delay_enter=200ms")
    server = Server(program, tmp_path)
    assert server.get("/healthz").ok
    server.process.terminate()
    wait_until(lambda: refuses_connections(server))
    assert (server.process.wait(60), server.log.read_text()) == (0, "")


def test_the_access_log(start_server):
    headers = {"X-Forwarded-For": "192.0.2.1, 192.0.2.7", "User-Agent": 'pip/9.0 {"cpu": "x"}'}
    server = start_server("--access-log", "json", "--trusted-proxy", "::1, 127.0.0.1")
    size = len(
        server.request("DELETE", "/api/v1/advisories/1", server.admin, headers=headers).content
    )
    entry = json.loads(server.process.stdout.readline())
    assert entry.pop("seconds") > 0 and entry.pop("time").endswith("Z")
    assert entry == {
        "client": "192.0.2.7",
        "token": 1,
        "method": "DELETE",
        "path": "/api/v1/advisories/1",
        "status": 200,
        "bytes": size,
        "agent": "pip/9.0",
    }
    server = start_server("--access-log", "text")
    server.request("HEAD", '/a b"/?gpu=secret', headers=headers)
    _, *fields, _, agent = server.process.stdout.readline().split()
    assert (fields, agent) == (["127.0.0.1", "-", "HEAD", "/a%20b%22/", "404", "0"], "pip/9.0")


def test_metrics_parse_and_take_no_label_from_a_client(server):
    server.publish(WHEEL)
    for number in range(5):
        server.get(f"/label.n={number}/simple/demo/")
        server.request(f"M{number}", f"/nothing{number}")

    def requests():
        families = text_string_to_metric_families(server.get("/metrics").text)
        samples = [s for f in families for s in f.samples if s.labels.get("route") != "/metrics"]
        return {(s.name, *sorted(s.labels.values())): s.value for s in samples}

    wait_until(lambda: requests()["wheelyard_requests_total", "404", "other", "other"] == 5)
    found = requests()
    assert {key[1:]: n for key, n in found.items() if key[0] == "wheelyard_requests_total"} == {
        ("/legacy/", "200", "POST"): 1,
        ("/**/simple/*/", "200", "GET"): 5,
        ("404", "other", "other"): 5,
    }
    assert found["wheelyard_request_duration_seconds_bucket", "+Inf", "other", "other"] == 5
    assert found["wheelyard_resident_memory_bytes",] > 1 << 20


def test_cache_headers_for_a_cdn(start_server):
    for flags, page, file in [
        ([], "public, max-age=0, s-maxage=5", "public, max-age=31536000, immutable"),
        (["--private"], "private, no-cache", "private, max-age=31536000, immutable"),
    ]:
        server = start_server("--cdn-max-age", "5", *flags)
        url = server.post(WHEEL).json()["url"]
        expected = {"/simple/demo/": page, url: file, "/simple/x/": "no-store"}
        for path, value in {**expected, "/healthz": "no-store"}.items():
            token = server.admin if flags else None
            assert server.get(path, token=token).headers["Cache-Control"] == value
        assert server.get(url, token=server.admin).headers["Cache-Control"].startswith("private")


def test_a_replica_follows_a_copy_and_refuses_writes(start_server):
    writer, replica = start_server("--heartbeat"), start_server()
    replica.stop()
    copy = replica.data / "catalog.sqlite"
    copy.unlink()
    replica.start(["--replica", writer.url])
    assert replica.get("/healthz").status_code == replica.get("/simple/").status_code == 503

    def follow():
        with (
            closing(sqlite3.connect(writer.data / "catalog.sqlite")) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)

    follow()
    assert "demo" not in replica.get("/simple/").text
    writer.publish(WHEEL)
    follow()
    wait_until(lambda: "demo" in replica.get("/simple/").text)
    refused = replica.post(WHEEL, token=writer.admin)
    assert refused.status_code == 403 and writer.url in refused.reason
    assert replica.request("POST", "/api/v1/match", data="gtx 970").status_code == 200

    wait_until(lambda: replica.get("/healthz").json()["catalog_age_seconds"] >= 3)
    writer.get("/simple/")
    wait_until(lambda: follow() or replica.get("/healthz").json()["catalog_age_seconds"] < 3)
    assert replica.get("/healthz").json()["writer"] == writer.url


@pytest.mark.parametrize(
    "flags",
    [
        ["--page-cache", "lots"],
        ["--page-cache", "k"],
        ["--max-connections", "0"],
        ["--timeout", "1m"],
        ["--access-log", "xml"],
        ["--trusted-proxy", "10.0.0.0/8"],
        ["--replica", "writer"],
        ["--heartbeat", "--replica", "http://127.0.0.1:1"],
    ],
)
def test_a_wrong_setting_is_named(server, flags):
    result = server.command("serve", "--listen", "127.0.0.1:0", *flags)
    assert result.returncode == 1 and flags[0] in result.stderr
