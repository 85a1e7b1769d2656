"""What is safe without any option."""

import os
import pty
import socket
import ssl
import stat
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.repository import Reopened, fetch
from tests.support.server import run_program
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion:DeprecationWarning")
def test_tls_is_1_2_or_later(start_secure):
    server = start_secure()

    def connects(version):
        context = ssl.create_default_context(cafile=server.certificate)
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            try:
                context.wrap_socket(connection, server_hostname="127.0.0.1").close()
            except OSError:
                return False
        return True

    versions = ["TLSv1", "TLSv1_1", "TLSv1_2", "TLSv1_3"]
    assert list(filter(connects, versions)) == ["TLSv1_2", "TLSv1_3"]


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}


def test_data_and_backups_are_the_owners_alone_and_exports_are_not(
    usual_umask, start_server, tmp_path
):
    server = start_server()
    server.publish(make_wheel())
    backup, restored, site = (tmp_path / name for name in ("backup", "restored", "www/site"))
    assert server.command("backup", backup).returncode == 0
    assert run_program(server.program, "restore", backup, "--data", restored).returncode == 0
    assert server.command("export", site).returncode == 0
    for folder in (server.data, backup, restored):
        assert modes(folder) == {0o700, 0o600}, folder
    assert modes(site.parent) == {0o755, 0o644}


def test_an_expired_token_is_told_so_whatever_it_asks_for(server):
    server.publish(make_wheel("open"))
    server.api("PATCH", "projects/hush", {"private": True})
    wheel = server.publish(make_wheel("hush"))
    made = server.api("POST", "tokens", {"scope": "read", "expires": "1s"})
    wait_until(lambda: not server.get("/simple/hush/", token=made["token"]).ok)
    paths = [f"/simple/{name}/" for name in ("hush", "open", "absent")]
    answers = [
        server.get(path, token=made["token"])
        for path in [*paths, f"/files/{wheel.sha256}/{wheel.filename}"]
    ]
    [(status, reason, text)] = {(a.status_code, a.reason, a.text) for a in answers}
    assert status == 401 and f"expired at {made['expires']}" in reason and reason in text


def test_an_export_replaces_a_copy_that_was_overwritten(server, tmp_path):
    wheel = server.publish(make_wheel())
    copy = tmp_path / "files" / wheel.sha256 / wheel.filename
    server.command("export", tmp_path)
    listed = (tmp_path / ".wheelyard-export").stat().st_mtime_ns
    wait_until(lambda: copy.write_bytes(wheel.data[::-1]) and copy.stat().st_mtime_ns > listed)
    assert server.command("export", tmp_path).stdout.startswith("1 written")
    assert copy.read_bytes() == wheel.data
    assert server.command("export", tmp_path).stdout.startswith("0 written")


@contextmanager
def first_start(program, folder, streams, **env):
    """Through a shell, which points its streams as given. Yields what it says."""
    script = f'exec "$0" serve --data data --listen 127.0.0.1:0 {streams}'
    options = {"cwd": folder, "env": env, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["/bin/sh", "-c", script, program], **options) as process:
        try:
            if ">log" in streams:
                log = folder / "log"
                wait_until(lambda: log.exists() and "Listening" in log.read_text())
                yield log.read_text()
            else:
                said = ""
                while "Listening" not in said and process.poll() is None:
                    said += process.stdout.readline()
                yield said
        finally:
            process.terminate()
            process.communicate()  # A log line may still be on its way.
    assert process.returncode == 0


@pytest.mark.parametrize(
    "streams", ["--access-log json >log", "--access-log text", ">log", ">log 2>&1", "2>&1"]
)
def test_the_first_token_stays_out_of_logs_and_still_arrives(program, tmp_path, streams):
    with first_start(program, tmp_path, streams) as said:
        assert "wy_" not in said and '-p "$(cat data/admin-token)"' in said
        file = tmp_path / "data/admin-token"
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        bearer = f"Bearer {file.read_text().strip()}"
        assert fetch(f"{said.split()[-1]}/api/v1/tokens", Authorization=bearer).ok


def test_a_named_file_gets_the_first_token_unless_it_is_in_use(program, tmp_path):
    file = tmp_path / "token"
    with first_start(program, tmp_path, "", WHEELYARD_ADMIN_TOKEN_FILE=str(file)) as said:
        assert "wy_" not in said and (token := file.read_text()).startswith("wy_")
    (tmp_path / "other").mkdir()
    with first_start(program, tmp_path / "other", f"--admin-token-file {file} 2>&1") as said:
        assert "wy_" not in said and "token create" in said and file.read_text() == token


def test_a_terminal_shows_the_first_token(program, tmp_path):
    screen, terminal = pty.openpty()
    command = [program, "serve", "--data", tmp_path, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env={}, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        said = b""
        while b"Listening" not in said:
            said += os.read(screen, 4096)
        process.terminate()
    os.close(screen)
    assert b"-p wy_" in said and not (tmp_path / "admin-token").exists()


def test_a_dormant_upstream_is_announced_at_every_start(start_server, index, tmp_path):
    cache = start_server("--upstream", index.url, "--upstream-mode", "cache")
    assert cache.command("backup", tmp_path / "backup").returncode == 0
    copy = Reopened(cache.program, tmp_path, cache.admin)
    assert copy.command("restore", tmp_path / "backup").returncode == 0
    for flags, told in (([], 1), ([], 2), (["--upstream", index.url], 2)):
        copy.start(flags)
        copy.stop()
        assert copy.log.read_text().count(f"--upstream {index.url}") == told


def test_a_private_repository_stays_so_until_it_is_opened(start_server, tmp_path):
    server = start_server("--private")
    assert server.command("backup", tmp_path / "backup").returncode == 0
    server.stop()
    server.data = tmp_path / "restored"
    assert server.command("restore", tmp_path / "backup").returncode == 0
    replica = ["--replica", "http://127.0.0.1:1"]
    for flags, status in (([], 401), (replica, 503), (["--public"], 200), ([], 200)):
        server.start(flags)
        assert server.get("/simple/").status_code == status, flags
        server.stop()
    assert "--public ends that" in server.log.read_text()
