"""`wheelyard move`, beside a running server."""

import shutil
import subprocess

import pytest

from tests.support.repository import shown, stored_path
from tests.support.scenarios import KEPT, NEW, populate
from tests.support.stress import assert_sound
from tests.support.wheels import make_wheel


@pytest.fixture
def server(start_server, faulty_proxy):
    """It has files on its disk, and has been restarted with the bucket's settings."""
    started = start_server()
    populate(started)
    started.stop()
    started.env = faulty_proxy.env
    started.start()
    return started


def test_a_move_that_was_killed_resumes(server, faulty_proxy, bucket):
    server.publish(NEW)
    before = shown(server)
    assert bucket.objects() == {}
    faulty_proxy.script("PUT", "", "pass", "hold")
    with subprocess.Popen(
        [server.program, "move", "--data", server.data], env=faulty_proxy.env
    ) as move:
        assert faulty_proxy.holding.wait(120)
        move.kill()
    assert len(bucket.objects()) == 1 and shown(server) == before

    assert "Files: 3, copied: 2" in server.command("move").stdout
    shutil.rmtree(server.data / "files")
    assert server.get(f"/files/{KEPT.sha256}/{KEPT.filename}").status_code == 302
    assert shown(server) == before
    late = server.publish(make_wheel("late"))
    assert late.sha256 in bucket.objects() and server.stored_files() == []
    assert "already" in server.command("move").stdout
    assert_sound(server)


def test_an_upload_during_a_move_is_taken_along_or_refused(server, faulty_proxy, bucket):
    """The first pass is held in its last shard, and the second at the file that came meanwhile."""
    last = max(KEPT.sha256, server.api("GET", "bundles")["bundles"][0]["sha256"])
    wheels = (make_wheel("early", str(number)) for number in range(10_000))
    early = next(dist for dist in wheels if dist.sha256 < last)
    statuses = []

    def upload_meanwhile(method, path):
        if method == "PUT" and path.endswith((last, early.sha256)):
            statuses.append(server.post(early if path.endswith(last) else NEW).status_code)
        return "pass"

    faulty_proxy.rule = upload_meanwhile
    assert server.command("move").returncode == 0
    assert statuses == [200, 503] and early.sha256 in bucket.objects()
    server.publish(NEW)
    assert_sound(server)


def test_a_damaged_file_keeps_the_repository_on_the_disk(server, bucket):
    stored_path(server.data, KEPT.sha256).write_bytes(KEPT.data[::-1])
    result = server.command("move")
    assert result.returncode == 1 and f"{KEPT.filename} (wrong hash)" in result.stdout
    server.publish(KEPT)
    assert KEPT.sha256 not in bucket.objects()
    assert server.command("move").returncode == 0
    assert_sound(server)


def test_a_server_without_the_settings_serves_on_but_takes_no_file(start_server, bucket):
    server = start_server()
    server.publish(KEPT)
    assert "--s3-url is missing" in server.command("move").stderr
    server.env = bucket.env
    assert server.command("move").returncode == 0
    assert server.get(f"/files/{KEPT.sha256}/{KEPT.filename}").content == KEPT.data
    refusal = server.post(NEW)
    assert refusal.status_code == 503 and "--s3-url" in refusal.text
