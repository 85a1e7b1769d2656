"""What happens to a data folder by mistake: a lost or moved catalog, damage, a full disk."""

import subprocess
import sys

import pytest

from tests.support.repository import Reopened, query, stored_path
from tests.support.server import ROOT, Server, run_program
from tests.support.wheels import make_wheel

KEPT, LATER = make_wheel("inhouse"), make_wheel("inhouse", "2.0")
UPSTREAM = "http://127.0.0.1:9/simple"


def catalog_files(server):
    return sorted(server.data.glob("catalog.sqlite*"))


def remove(server):
    for path in catalog_files(server):
        path.unlink()


def empty(server):
    (server.data / "catalog.sqlite").write_bytes(b"")


def blank(server):
    remove(server)
    query(server.data / "catalog.sqlite", "CREATE TABLE other (a)")


@pytest.fixture
def stopped(program, tmp_path):
    server = Server(program, tmp_path)
    server.publish(KEPT)
    server.stop()
    return server


def attempt(server, *arguments):
    """A server that starts after all is ended by the timeout."""
    command = [server.program, *arguments, "--data", server.data]
    return subprocess.run(command, capture_output=True, text=True, timeout=30, env={})


@pytest.mark.parametrize("lose", [remove, empty, blank])
def test_nothing_takes_a_lost_catalog_for_a_new_one(stopped, lose, tmp_path):
    assert stopped.command("backup", tmp_path / "backup").returncode == 0
    lose(stopped)
    folder = LATER.save(tmp_path / "wheels").parent
    for command in (
        ["token", "create", "--scope", "admin"],
        ["serve", "--listen", "127.0.0.1:0", "--upstream", UPSTREAM],
        ["import", folder],
        ["import", "--dry-run", folder],
        ["gc", "--orphans"],
        ["backup", "--prune", tmp_path / "backup"],
        ["export", tmp_path / "site"],
        ["check"],
    ):
        result = attempt(stopped, *command)
        assert result.returncode == 1 and not result.stdout.count("wy_"), command
        assert "is lost" in result.stderr and "wheelyard restore" in result.stderr, command

    if lose is blank:
        remove(stopped)
    assert "copied: 0" in stopped.command("restore", tmp_path / "backup").stdout
    stopped.start(["--upstream", UPSTREAM])
    assert stopped.listed("inhouse") == [KEPT.sha256]
    stopped.stop()


def test_a_lost_catalog_is_noticed_without_any_file(stopped):
    """So it is with a bucket, or when all was deleted. The names are still not upstream's."""
    stored_path(stopped.data, KEPT.sha256).unlink()
    stored_path(stopped.data, KEPT.sha256).parent.rmdir()
    remove(stopped)
    assert "is lost" in attempt(stopped, "token", "create", "--scope", "admin").stderr


def test_a_folder_with_a_lost_catalog_is_not_taken_for_a_backup(stopped, server):
    remove(stopped)
    assert "holds a repository" in server.command("backup", "--prune", stopped.data).stderr
    assert stored_path(stopped.data, KEPT.sha256).exists()


def test_an_empty_volume_becomes_a_new_repository(program, tmp_path):
    (tmp_path / "data/files/lost+found").mkdir(parents=True)
    server = Server(program, tmp_path)
    server.publish(KEPT)
    server.stop()


def test_restore_refuses_beside_a_server_and_a_moved_catalog_takes_no_change(server, tmp_path):
    server.publish(KEPT)
    assert server.command("backup", tmp_path / "backup").returncode == 0
    moved = [path.rename(tmp_path / path.name) for path in catalog_files(server)]
    result = server.command("restore", tmp_path / "backup")
    assert result.returncode == 1 and f"process {server.process.pid};" in result.stderr
    assert server.post(LATER).status_code == server.get("/healthz").status_code == 503

    for path in moved:
        path.rename(server.data / path.name)
    server.publish(LATER)
    server.stop()
    server.start()
    assert server.listed("inhouse") == [KEPT.sha256, LATER.sha256]


@pytest.mark.parametrize("what", ["folder", "log"])
def test_a_change_is_refused_if_the_next_start_would_not_have_it(program, tmp_path, what):
    server = Reopened(program, tmp_path, "")
    server.admin = server.token("admin")
    server.start()
    try:
        server.publish(KEPT)
        assert server.command("backup", tmp_path / "backup").returncode == 0
        if what == "folder":
            server.data.rename(tmp_path / "old")
            assert server.command("restore", tmp_path / "backup").returncode == 0
        else:
            (server.data / "catalog.sqlite-wal").unlink()
        refusal = server.post(LATER)
        assert refusal.status_code == 503 and "was moved, replaced or emptied" in refusal.text
    finally:
        server.kill()


def test_health_fails_once_damage_is_known(stopped):
    catalog = stopped.data / "catalog.sqlite"
    [(page,)] = query(catalog, "SELECT rootpage FROM sqlite_schema WHERE name = 'builds'")
    with catalog.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
    stopped.start()
    try:
        assert stopped.get("/simple/inhouse/").status_code == 500
        assert stopped.get("/healthz").status_code == 503 and stopped.get("/metrics").ok
        assert f"{catalog}: database disk image is malformed; stop" in stopped.log.read_text()
    finally:
        stopped.stop()


@pytest.mark.parametrize("damage", [None, b"short", bytes(len(KEPT.data))])
def test_export_names_a_damaged_file_and_writes_the_rest(server, tmp_path, damage):
    server.publish(KEPT), server.publish(LATER)
    path = stored_path(server.data, KEPT.sha256)
    path.write_bytes(damage) if damage else path.unlink()
    result = server.command("export", tmp_path / "site")
    assert result.returncode == 1 and f"left out: {KEPT.sha256} {KEPT.filename}" in result.stderr
    assert LATER.sha256 in (tmp_path / "site/simple/inhouse/index.html").read_text()
    assert [path.name for path in tmp_path.glob("site/files/*/*.whl")] == [LATER.filename]


def test_a_folders_name_is_no_uri(program, tmp_path):
    data = tmp_path / "a?mode=ro#b %41"
    assert run_program(program, "token", "create", "--scope", "read", "--data", data).stdout
    assert query(data / "catalog.sqlite", "SELECT count(*) FROM tokens") == [(1,)]


@pytest.mark.parametrize(
    "scenario",
    [
        "fills_under_a_server",
        "full_at_the_start",
        "read_only",
        "cache_gives_way",
        "cache_is_forgotten_on_a_full_disk",
        "cache_is_kept_from_what_cannot_fit",
    ],
)
def test_a_real_small_disk(scenario, tmp_path):
    """A namespace of its own lets any user mount a file system."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no user namespaces")
    command = [*unshare, sys.executable, "-m", "tests.support.small_disk", scenario, tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
