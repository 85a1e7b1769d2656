"""Crashes and races. tests/e2e runs a few of each, and tests/faults many."""

import itertools
import random
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import requests

from tests.support.binaries import members_of
from tests.support.faults import Faults, Mode
from tests.support.repository import Reopened, all_builds, assert_served_whole
from tests.support.server import Server, run_program
from tests.support.waiting import wait_until
from tests.support.wheels import Dist, make_wheel, record_line, zip_bytes

UPLOADERS = 4


def assert_sound(server: Server) -> None:
    result = server.command("check")
    assert result.returncode == 0, result


def wheel_numbered(number: int) -> Dist:
    noise = random.Random(number).randbytes(20_000 * (number % 7))
    return make_wheel(f"demo{number % 50}", f"1.{number}", files={"noise": noise})


def large_wheel(mebibytes: int) -> Dist:
    """Stored, since deflating noise takes seconds."""
    small = make_wheel("large")
    members = members_of(small)
    noise = random.Random(1).randbytes(mebibytes << 20)
    members["large-1.0.dist-info/RECORD"] += record_line("noise", noise).encode()
    return Dist(small.filename, zip_bytes({**members, "noise": noise}, zipfile.ZIP_STORED))


def upload_until_cut_off(
    server: Server, numbers: Iterator[int], acknowledged: set[str], going: threading.Event
) -> None:
    try:
        while True:
            acknowledged.add(server.publish(wheel_numbered(next(numbers))).sha256)
            going.set()
    except requests.RequestException:
        pass
    finally:
        going.set()


def end_under_uploads(
    program: Path, folder: Path, end: Callable[[Reopened], None], times: int
) -> int:
    """Returns the number of acknowledged files. Transfers get no time to finish."""
    first = Server(program, folder)
    first.stop()
    server = Reopened(program, folder, first.admin)
    delays, numbers = random.Random(1), itertools.count()
    acknowledged: set[str] = set()
    verified: set[str] = set()
    for remaining in range(times, -1, -1):
        server.start(["--stop-timeout", "0"])
        with ThreadPoolExecutor(UPLOADERS) as pool:
            try:
                builds = {build["sha256"]: build for build in all_builds(server)}
                assert acknowledged <= builds.keys()
                for sha256 in builds.keys() - verified:
                    assert_served_whole(server, builds[sha256])
                verified |= builds.keys()
                assert not list((server.data / "tmp").iterdir())
                if not remaining:
                    break
                going = threading.Event()
                work = (upload_until_cut_off, server, numbers, acknowledged, going)
                uploaders = [pool.submit(*work) for _ in range(UPLOADERS)]
                going.wait()
                time.sleep(delays.uniform(0, 0.15))
            finally:
                end(server)
        for uploader in uploaders:
            uploader.result()
    assert_sound(server)
    return len(acknowledged)


def race_for_one_name(server: Server, version: str) -> None:
    """Four sets of bytes, each sent twice. One wins, both times."""
    rivals = [make_wheel("rival", version, mark=str(number)) for number in range(4)]
    start = threading.Barrier(8)

    def post(dist: Dist) -> tuple[str, int]:
        start.wait()
        return dist.sha256, server.post(dist).status_code

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(post, rivals * 2))
    assert sorted(status for _, status in answers) == [200] * 2 + [409] * 6
    (winner,) = {sha256 for sha256, status in answers if status == 200}
    assert {dist.sha256 for dist in rivals} & set(server.listed("rival")) == {winner}


class GcRace:
    """gc, in a process of its own, and an upload of the very bytes that it is there to remove.
    One of the two is held at a fault point while the other goes as far as it can."""

    dist = make_wheel("contested")

    def __init__(self, faulty: Path, folder: Path, env: dict[str, str] | None = None) -> None:
        self.of_server = Faults(folder / "server-control", folder / "data")
        self.of_gc = Faults(folder / "gc-control", folder / "data")
        self.server = Server(faulty, folder, env={**(env or {}), **self.of_server.env})
        self.gc_env = {**(env or {}), **self.of_gc.env}

    def gc(self) -> None:
        arguments = ("gc", "--orphans", "--data", self.server.data)
        result = run_program(self.server.program, *arguments, env=self.gc_env)
        assert result.returncode == 0, result

    def upload(self) -> None:
        self.server.publish(self.dist)

    def points(self, hold_gc: bool) -> list[str]:
        self.run(hold_gc, 0)
        return self.reached

    def first_point(self, hold_gc: bool, start: str) -> int:
        return next(n for n, point in enumerate(self.points(hold_gc), 1) if point.startswith(start))

    def run(self, hold_gc: bool, point: int) -> None:
        self.upload()
        self.server.api("DELETE", f"builds/{self.dist.sha256}?forget=true")
        faults = self.of_gc if hold_gc else self.of_server
        held, other = (self.gc, self.upload) if hold_gc else (self.upload, self.gc)
        faults.arm(Mode.PAUSE, point)
        with ThreadPoolExecutor(2) as pool:
            first = pool.submit(held)
            wait_until(lambda: first.done() or 0 < point <= faults.count, "it reaches the point")
            self.reached = faults.points()
            second = pool.submit(other)
            # Where a lock keeps it out, it cannot end before the first goes on.
            wait([second], timeout=1)
            faults.lift()
        first.result()
        second.result()
        assert self.server.listed("contested") == [self.dist.sha256]
        assert_sound(self.server)
