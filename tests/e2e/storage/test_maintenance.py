"""check, gc and leftovers."""

import fcntl
import shutil

import pytest

from tests.support.bundles import add_bundle, post_patch
from tests.support.repository import query, shown, stored_path
from tests.support.server import Server
from tests.support.wheels import make_wheel

ONE = make_wheel("demo", "1", files={"demo/_core.so": b"old"})
TWO, THREE = make_wheel("demo", "2"), make_wheel("demo", "3")
LIBRARIES = {"liba.so": b"a"}
NOTE = {"level": "note", "project": "demo", "text": {"en": "Mind."}}


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def attach(server, advisory, data):
    return post_patch(server, advisory, "demo/_core.so", data).json()["patch"]["sha256"]


def test_check_names_each_damaged_file_and_uploads_repair_them(server):
    for dist in (ONE, TWO, THREE):
        server.publish(dist)
    bundle = add_bundle(server, LIBRARIES)["sha256"]
    advisory = server.api("POST", "advisories", NOTE)["id"]
    patch = attach(server, advisory, b"new")
    before = shown(server)
    assert server.command("check").stdout == "Files: 5, repaired: 0, damaged: 0\n"

    flip_a_bit(stored_path(server.data, ONE.sha256))
    stored_path(server.data, TWO.sha256).unlink()
    stored_path(server.data, bundle).write_bytes(b"")
    flip_a_bit(stored_path(server.data, patch))
    spoil = "UPDATE build_metadata SET content = x'41' WHERE build = (SELECT max(id) FROM builds)"
    query(server.data / "catalog.sqlite", spoil)
    result = server.command("check")
    assert result.returncode == 1 and "uploading a file again" in result.stderr
    assert set(result.stdout.splitlines()) == {
        f"damaged: {ONE.sha256} {ONE.filename} (wrong hash)",
        f"damaged: {TWO.sha256} {TWO.filename} (missing)",
        f"damaged: {THREE.sha256} {THREE.filename} (wrong hash of its .metadata)",
        f"damaged: {bundle} bundle libs 1.0 (wrong size)",
        f"damaged: {patch} patch of advisory {advisory} (wrong hash)",
        "Files: 5, repaired: 0, damaged: 5",
    }
    assert "damaged: 3\n" in server.command("check", "--quick").stdout

    for dist in (ONE, TWO, THREE):
        server.publish(dist)
    add_bundle(server, LIBRARIES)
    attach(server, advisory, b"new")
    assert server.command("check").returncode == 0
    assert shown(server) == before


@pytest.mark.parametrize("harm", ["page", "reference"])
def test_check_and_backup_notice_a_damaged_catalog(server, harm, tmp_path):
    server.publish(ONE)
    assert server.command("backup", tmp_path).returncode == 0
    good = (tmp_path / "backup.sqlite").read_bytes()
    server.stop()
    catalog = server.data / "catalog.sqlite"
    if harm == "page":
        ((page,),) = query(catalog, "SELECT rootpage FROM sqlite_schema WHERE name = 'tokens'")
        with catalog.open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
    else:
        query(catalog, "DELETE FROM projects")
    for arguments in (["check"], ["backup", tmp_path]):
        result = server.command(*arguments)
        assert result.returncode == 1 and "damaged: the catalog" in result.stdout
    assert (tmp_path / "backup.sqlite").read_bytes() == good


def test_gc_removes_recorded_deletions_and_orphans_only_when_asked(server):
    for dist in (ONE, TWO, THREE):
        server.publish(dist)
    server.api("DELETE", f"builds/{TWO.sha256}")
    server.api("DELETE", f"builds/{THREE.sha256}?forget=true")
    advisory = server.api("POST", "advisories", NOTE)["id"]
    replaced, patch = attach(server, advisory, b"first"), attach(server, advisory, b"second")
    orphan = stored_path(server.data, "0" * 64)
    orphan.parent.mkdir(exist_ok=True)
    orphan.write_bytes(b"orphan")
    orphan.with_name("notes.txt").write_text("not wheelyard's")
    before, files = shown(server), server.stored_files()

    planned = server.command("gc", "--dry-run", "--orphans").stdout
    assert planned.count("would remove") == 4 and server.stored_files() == files
    result = server.command("gc")
    assert "Removed: 3" in result.stdout and "kept: 1" in result.stdout
    assert set(files) - set(server.stored_files()) == {TWO.sha256, THREE.sha256, replaced}
    assert "(orphan)" in server.command("gc", "--orphans").stdout
    assert server.stored_files() == sorted([ONE.sha256, patch, "notes.txt"])
    assert shown(server) == before
    assert server.command("gc").stdout == "Removed: 0 (0.0 MiB)\n"
    assert server.get(f"/files/{TWO.sha256}/{TWO.filename}").status_code == 410
    server.publish(TWO)
    assert server.command("check").returncode == 0


def test_gc_keeps_a_file_that_is_wanted_again_or_by_another_row(server):
    server.publish(ONE)
    server.api("DELETE", f"builds/{ONE.sha256}")
    server.publish(ONE)
    first, second = (add_bundle(server, LIBRARIES, project=name) for name in ("one", "two"))
    assert first["sha256"] == second["sha256"]
    server.api("DELETE", f"bundles/{first['id']}")
    assert "Removed: 0" in server.command("gc", "--orphans").stdout
    server.api("DELETE", f"bundles/{second['id']}")
    assert "Removed: 1" in server.command("gc").stdout
    assert server.stored_files() == [ONE.sha256]


def test_a_lost_catalog_costs_no_file(program, tmp_path):
    server = Server(program, tmp_path)
    server.publish(ONE)
    server.stop()
    (server.data / "catalog.sqlite").unlink()
    assert "is lost" in server.command("gc", "--orphans").stderr
    assert server.stored_files() == [ONE.sha256]


def test_leftovers_are_cleared_but_not_a_live_upload(server):
    scratch = server.data / "tmp"
    with (scratch / "upload-alive").open("w") as alive:
        fcntl.flock(alive, fcntl.LOCK_EX)
        (scratch / "upload-ended").touch()
        assert server.command("gc").returncode == 0
        assert server.stored_files() == ["upload-alive"]
    server.stop()
    server.start()
    assert server.stored_files() == []


def test_an_upload_repairs_a_shard_that_vanished(server):
    server.publish(ONE)
    shutil.rmtree(stored_path(server.data, ONE.sha256).parent)
    server.publish(ONE)
    assert server.command("check").returncode == 0
