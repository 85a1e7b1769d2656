"""What is safe without any option."""

import os
import socket
import ssl
import stat

import pytest

from tests.support.server import run_program
from tests.support.wheels import make_wheel
from tests.support.wire import wait_until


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
