"""A repository on a small file system.

tests/e2e/storage/test_mishaps.py runs this in a namespace.
"""

import contextlib
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.large_pages import write_page
from tests.support.repository import shown
from tests.support.server import RELEASE, Server
from tests.support.stress import assert_sound
from tests.support.upstream import Answer, Host, Index, add_upstream, fetch, keeping
from tests.support.waiting import wait_until
from tests.support.wheels import Dist, bulky_wheel, make_wheel
from tests.support.wire import connect


def wheel_of(size: int, version: str) -> Dist:
    return make_wheel("demo", version, files={"noise": random.Random(version).randbytes(size)})


def fill(server: Server) -> None:
    with contextlib.suppress(OSError), (server.data / "filler").open("ab", 0) as filler:
        while True:
            filler.write(bytes(4096))


def succeed(server: Server, *arguments: str | Path) -> None:
    result = server.command(*arguments)
    assert result.returncode == 0, (arguments, result.stderr)


def fills_under_a_server(server: Server) -> None:
    deleted = server.publish(wheel_of(1 << 20, "2"))
    server.api("DELETE", f"builds/{deleted.sha256}")
    before = shown(server)
    assert server.post(wheel_of(5 << 20, "3")).status_code == 507

    wait_until(lambda: not any((server.data / "tmp").iterdir()), "that upload is cleared")
    fill(server)
    assert server.post(wheel_of(1000, "4")).status_code == 507
    assert shown(server) == before
    assert_sound(server)

    succeed(server, "gc")
    server.publish(wheel_of(1000, "4"))
    assert_sound(server)


def full_at_the_start(server: Server) -> None:
    """Whatever is freed meanwhile is taken at once, as a log that keeps growing would."""
    small = [server.publish(wheel_of(1000, f"2.{number}")) for number in range(24)]
    large = server.publish(wheel_of(1 << 20, "3"))
    before = shown(server)
    server.stop()
    fill(server)
    server.start()
    assert shown(server) == before and server.get("/healthz").ok
    assert server.post(wheel_of(1000, "4")).status_code == 507
    for wheel in small[:12]:
        fill(server)
        server.api("DELETE", f"builds/{wheel.sha256}")
    server.stop()

    outside = server.data.parent
    for command in (
        ["check"],
        ["backup", str(outside / "backup")],
        ["export", str(outside / "site")],
        ["project", "set", "demo", "--status", "deprecated"],
        *(["delete", wheel.sha256] for wheel in [*small[12:], large]),
        ["gc"],
    ):
        fill(server)
        succeed(server, *command)
    server.start()
    server.publish(wheel_of(1000, "4"))
    assert len(server.listed("demo")) == 2
    assert_sound(server)


def read_only(server: Server) -> None:
    before = shown(server)
    server.stop()
    subprocess.run(["mount", "-o", "remount,ro,bind", server.data], check=True)
    server.start()
    assert shown(server) == before
    assert f"{server.data}/catalog.sqlite is read-only" in server.log.read_text()
    refusal = server.post(wheel_of(1000, "2"))
    assert refusal.status_code == 503 and "read-only" in refusal.text
    assert "read-only" in server.command("delete", server.listed("demo")[0]).stderr
    succeed(server, "check")
    succeed(server, "backup", server.data.parent / "backup")


def cache_gives_way(server: Server, host: Host) -> None:
    """The cache's size is far above the disk's."""
    write_page(host, "big", 400, metadata_size=100_000)
    for file in server.files("big"):
        assert (answer := server.get(file["url"] + ".metadata")).ok, answer.text
    for number in range(40):
        write_page(host, f"p{number}", 1000)
        assert len(server.files(f"p{number}")) == 1000
    server.publish(wheel_of(10 << 20, "2"))
    assert_sound(server)


def cache_is_forgotten_on_a_full_disk(server: Server, host: Host) -> None:
    write_page(host, "big", 3000, metadata_size=100_000)
    for file in server.files("big")[:150]:
        assert server.get(file["url"] + ".metadata").ok
    server.stop()
    fill(server)
    succeed(server, "project", "forget", "big")
    assert shutil.disk_usage(server.data).free > 15 << 20
    server.start()


def cache_is_kept_from_what_cannot_fit(server: Server, host: Host) -> None:
    index = Index(host)
    cached, huge = index.add(bulky_wheel(1 << 20, "lib")), index.add(make_wheel("huge"))
    fetch(server, cached)
    announced = server.data.parent / "huge"
    announced.touch()
    os.truncate(announced, 1 << 30)
    host.answers[huge.path] = Answer(announced)
    assert server.get(server.files("huge")[0]["url"]).status_code == 507
    head = f"POST /legacy/ HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.admin}\r\n"
    head += f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {1 << 30}\r\n"
    with connect(server, f"{head}Expect: 100-continue\r\n\r\n".encode()) as connection:
        assert connection.recv(100)
    assert keeping(server, cached.sha256) == "cached"


def main(scenario: str, folder: Path) -> None:
    (folder / "data").mkdir()
    size = "size=32m" if scenario.startswith("cache") else "size=4m"
    subprocess.run(["mount", "-t", "tmpfs", "-o", size, "small", folder / "data"], check=True)
    server = Server(RELEASE, folder)
    try:
        server.publish(wheel_of(1000, "1"))
        if scenario.startswith("cache"):
            with Host() as host:
                add_upstream(server, "index", Index(host).url)
                globals()[scenario](server, host)
        else:
            globals()[scenario](server)
        server.stop()
    finally:
        server.process.kill()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
