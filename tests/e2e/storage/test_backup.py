import itertools
import json
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.faults import FAULTY, Faults, Mode
from tests.support.repository import Reopened, query, shown, stored_path
from tests.support.scenarios import KEPT, NEW, populate
from tests.support.server import run_program, traced
from tests.support.stress import assert_sound, wheel_numbered
from tests.support.upstream import add_upstream, fetch, keeping
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


@pytest.fixture
def restore(server, backup, tmp_path_factory):
    started = []

    def start(status=0, flags=()):
        copy = Reopened(server.program, tmp_path_factory.mktemp("restored"), server.admin)
        result = copy.command("restore", backup)
        assert result.returncode == status, result
        copy.start(flags)
        started.append(copy)
        return copy

    yield start
    for copy in started:
        copy.stop()


def test_a_restored_repository_is_the_same_and_pip_installs_from_it(
    server, backup, restore, clients, tmp_path
):
    populate(server)
    assert "Files: 2, copied: 2" in server.command("backup", backup).stdout
    written = {path: path.read_bytes() for path in backup.rglob("*") if path.is_file()}
    copy = restore()
    assert shown(copy) == shown(server)
    assert "repository.restore" in copy.command("log").stdout
    clients.run(
        "pip", "install", "--target", tmp_path / "site", "-i", f"{copy.url}/simple/", "demo"
    )
    assert (tmp_path / "site/demo/_core.so").read_bytes() == b"old"
    assert {path: path.read_bytes() for path in backup.rglob("*") if path.is_file()} == written
    copy.publish(NEW)
    assert "copied: 1" in copy.command("backup", backup).stdout


def test_a_second_backup_copies_only_what_is_new_and_prunes_when_asked(server, backup):
    server.publish(KEPT)
    server.command("backup", backup)
    kept = stored_path(backup, KEPT.sha256)
    inode = kept.stat().st_ino
    server.publish(NEW)
    assert "Files: 2, copied: 1" in server.command("backup", backup).stdout
    assert kept.stat().st_ino == inode

    server.api("DELETE", f"builds/{KEPT.sha256}")
    assert server.command("backup", backup).returncode == 0 and kept.exists()
    assert f"pruned: {KEPT.sha256}" in server.command("backup", "--prune", backup).stdout
    assert not kept.exists() and stored_path(backup, NEW.sha256).exists()


def test_backups_are_consistent_beside_uploads_deletions_and_gc(server, backup, restore):
    done, lasting = threading.Event(), []

    def churn():
        for number in itertools.count(0, 2):
            passing = server.publish(wheel_numbered(number))
            lasting.append(server.publish(wheel_numbered(number + 1)).sha256)
            server.api("DELETE", f"builds/{passing.sha256}")
            assert server.command("gc").returncode == 0
            if done.is_set():
                return

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(churn)
        try:
            for count in (1, 3):
                wait_until(lambda count=count: len(lasting) >= count or busy.done(), "uploads")
                acknowledged = set(lasting)
                assert server.command("backup", backup).returncode == 0
                copy = restore()
                assert acknowledged <= {item[1] for item in shown(copy)}
                assert_sound(copy)
        finally:
            done.set()
    busy.result()


def test_gc_waits_for_a_backup_that_still_needs_the_file(server, backup, restore, tmp_path):
    server.publish(KEPT)
    faults = Faults(tmp_path / "control", backup / "tmp/upload")
    faults.arm(Mode.PAUSE, 1)
    data = ("--data", server.data)
    with ThreadPoolExecutor(1) as pool:
        copying = pool.submit(run_program, FAULTY, "backup", backup, *data, env=faults.env)
        try:
            wait_until(lambda: faults.count or copying.done(), "the backup starts to copy")
            server.api("DELETE", f"builds/{KEPT.sha256}")
            gc = subprocess.Popen([server.program, "gc", *data], stderr=subprocess.PIPE, text=True)
            assert "waiting" in gc.stderr.readline()
        finally:
            faults.lift()
    gc.communicate()
    assert copying.result().returncode == 0 and gc.returncode == 0
    assert server.stored_files() == [] and restore().listed("demo") == [KEPT.sha256]


def test_damage_is_never_copied_and_either_side_mends_the_other(server, backup, restore):
    server.publish(KEPT)
    server.command("backup", backup)
    server.publish(NEW)
    for dist in (KEPT, NEW):
        stored_path(server.data, dist.sha256).write_bytes(dist.data[::-1])
    result = server.command("backup", "--verify", backup)
    assert result.returncode == 1 and f"{NEW.filename} (wrong hash)" in result.stdout
    assert not stored_path(backup, NEW.sha256).exists()
    assert restore(status=1).get(f"/files/{KEPT.sha256}/{KEPT.filename}").content == KEPT.data

    result = server.command("check", "--repair-from", backup)
    assert f"repaired: {KEPT.sha256}" in result.stdout and "in the backup: missing" in result.stdout
    server.publish(NEW)
    assert_sound(server)
    stored_path(backup, KEPT.sha256).write_bytes(KEPT.data[::-1])
    assert "copied: 2" in server.command("backup", "--verify", backup).stdout
    assert shown(restore()) == shown(server)


def test_neither_direction_overwrites_what_is_not_its_own(server, start_server, backup, tmp_path):
    other = start_server()
    server.publish(KEPT)
    server.command("backup", backup)
    for result, reason in (
        (server.command("backup", other.data), "holds a repository"),
        (server.command("backup", server.data), "holds a repository"),
        (other.command("backup", backup), "another repository"),
        (other.command("restore", backup), "holds a repository"),
        (other.command("restore", tmp_path), "no finished backup"),
        (run_program(server.program, "restore", backup, "--data", backup), "holds a backup"),
    ):
        assert result.returncode == 1 and reason in result.stderr
    assert other.stored_files() == [] and stored_path(backup, KEPT.sha256).exists()


@pytest.mark.parametrize("circumstance", ["plain", "time set back", "no record", "torn record"])
def test_a_damaged_copy_is_mended_unasked(server, backup, restore, circumstance):
    server.publish(KEPT)
    server.command("backup", backup)
    copy = stored_path(backup, KEPT.sha256)
    before = copy.stat()
    copy.write_bytes(KEPT.data[::-1])
    if circumstance == "time set back":
        os.utime(copy, ns=(before.st_atime_ns, before.st_mtime_ns))
    for record in backup.glob("checked/*"):
        if circumstance == "no record":
            record.unlink()
        if circumstance == "torn record":
            record.write_text(record.read_text()[:70])
    result = server.command("backup", backup)
    assert result.returncode == 0 and f"repaired: {KEPT.sha256}" in result.stdout
    assert shown(restore()) == shown(server)


def test_a_copy_that_cannot_be_mended_fails_every_backup(server, backup):
    server.publish(KEPT)
    server.command("backup", backup)
    for folder in (server.data, backup):
        stored_path(folder, KEPT.sha256).write_bytes(KEPT.data[::-1])
    assert [server.command("backup", backup).returncode for _ in range(2)] == [1, 1]


def test_an_unchanged_copy_is_read_only_once_a_month(server, backup, tmp_path):
    def copies_read(*flags):
        program = traced(tmp_path, "-e", "trace=open,openat")
        assert run_program(program, "backup", backup, "--data", server.data, *flags).returncode == 0
        return re.findall(r"backup/files/../(\w{64})", (tmp_path / "trace").read_text())

    server.publish(KEPT)
    server.command("backup", backup)
    assert copies_read() == [] and copies_read("--verify") == [KEPT.sha256]
    record = backup / "checked" / KEPT.sha256[:2]
    entries = json.loads(record.read_text())
    month, rest = entries[KEPT.sha256]["stamp"].split(" ", 1)
    entries[KEPT.sha256]["stamp"] = f"{int(month) - 1} {rest}"
    record.write_text(json.dumps(entries))
    assert copies_read() == [KEPT.sha256] and copies_read() == []


def copies_in(backup):
    return {path.name for path in backup.glob("files/*/*")}


@pytest.fixture
def cached(server, index):
    add_upstream(server, "index", index.url, "--removed", "keep")
    file = index.add(make_wheel("cached"))
    fetch(server, file)
    return file


def test_what_can_be_fetched_again_is_left_out_and_restored_as_evicted(
    server, index, cached, backup, restore, tmp_path
):
    server.publish(KEPT)
    synced, unlisted = index.add(make_wheel("synced")), index.add(make_wheel("cached", "0.9"))
    (tmp_path / "wanted.txt").write_text("synced\n")
    assert (
        server.command("upstream", "sync", "index", "-r", tmp_path / "wanted.txt").returncode == 0
    )
    fetch(server, unlisted)
    index.remove(unlisted)
    server.files("cached")

    result = server.command("backup", backup)
    assert copies_in(backup) == {KEPT.sha256, synced.sha256, unlisted.sha256}
    assert result.returncode == 0 and "again: 1. --with-cache" in result.stdout
    assert keeping(server, cached.sha256) == "cached"

    offline = restore(flags=["--offline"])
    assert offline.command("check").returncode == 0
    assert cached.sha256 not in offline.get("/simple/cached/").text
    assert offline.listed("synced") == [synced.sha256]
    online = restore()
    assert keeping(online, cached.sha256) == "evicted"
    fetch(online, cached)
    assert online.command("check").returncode == 0


def test_the_cache_is_taken_when_asked_or_when_its_upstream_is_gone(
    server, cached, backup, restore
):
    assert server.command("backup", "--with-cache", backup).returncode == 0
    assert restore(flags=["--offline"]).listed("cached") == [cached.sha256]
    assert f"pruned: {cached.sha256}" in server.command("backup", backup).stdout
    assert copies_in(backup) == set()
    assert server.command("upstream", "remove", "index").returncode == 0
    assert server.command("backup", backup).returncode == 0
    assert copies_in(backup) == {cached.sha256}


@pytest.mark.parametrize("lost", ["its row", "its record"])
def test_a_cached_copy_goes_whichever_side_remembers_it(server, cached, backup, lost):
    server.command("backup", "--with-cache", backup)
    assert copies_in(backup) == {cached.sha256}
    if lost == "its row":
        assert server.command("delete", cached.sha256, "--forget").returncode == 0
        assert query(server.data / "catalog.sqlite", "SELECT 1 FROM builds") == []
    else:
        (backup / "checked" / cached.sha256[:2]).unlink()
    assert server.command("backup", backup).returncode == 0 and copies_in(backup) == set()
