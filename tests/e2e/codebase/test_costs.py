"""How costs grow, in instructions and system calls, which no other load on the machine changes."""

import re

import pytest

from tests.support import large
from tests.support.bundles import post_patch
from tests.support.crowds import CROWDS, LISTING
from tests.support.repository import Reopened, query
from tests.support.server import RELEASE, Server, launcher, traced
from tests.support.wheels import make_wheel


def instructions(folder, function, *requests):
    """Of each call of that function, which each request makes once."""
    options = [f"--toggle-collect={function}", f"--dump-after={function}", "--tool=callgrind"]
    program = launcher(folder, "valgrind", *options, f"--callgrind-out-file={folder}/calls")
    server = Reopened(program, folder, "")
    server.start()
    answers = [server.request(method, path, data=body) for method, path, body in requests]
    server.stop()
    assert all(answer.ok for answer in answers)
    dumps = [(folder / f"calls.{number + 1}").read_text() for number in range(len(requests))]
    return [int(re.search(r"^totals: (\d+)", dump, re.M)[1]) for dump in dumps], answers


@pytest.mark.parametrize("name", CROWDS)
def test_a_listing_costs_as_much_as_its_rows(name, tmp_path):
    costs = []
    for count in (30, 300):
        folder = tmp_path / str(count)
        CROWDS[name].make(RELEASE, folder / "data", count)
        [cost], [answer] = instructions(folder, "builds_list", ("GET", LISTING, None))
        assert sum(bool(build["install"]) for build in answer.json()["builds"]) == count
        costs.append(cost)
    assert costs[0] < costs[1] < 20 * costs[0]


def test_a_diagnosis_does_not_read_every_build(tmp_path):
    text = "".join(f"libnone{n}.so.1: cannot open shared object file\n" for n in range(20))
    request, costs = ("POST", "/api/v1/diagnose", text), []
    for count in (250, 1000):
        large.fill(RELEASE, tmp_path / str(count) / "data", count)
        (_, cost), answers = instructions(tmp_path / str(count), "diagnose_text", request, request)
        assert len(answers[1].json()["findings"]) == 20
        costs.append(cost)
    assert costs[1] < 2 * costs[0]


def calls_during(folder, action):
    """Each read or write of a file that the action causes, and if the write lock was held."""
    start = len((folder / "trace").read_text())
    action()
    is_locked, calls = False, []
    for line in (folder / "trace").read_text()[start:].splitlines():
        # SQLite's write lock is this byte of the shared memory file.
        if lock := re.search(r"-shm>, F_SETLK, \{l_type=(\w+).*l_start=120, l_len=1\}", line):
            is_locked = lock[1] == "F_WRLCK"
        elif call := re.search(r"(\w+)\(\d+<([^>]*)>", line):
            calls.append((call[1], call[2], is_locked))
    return calls


@pytest.fixture
def watched(tmp_path):
    server = Server(
        traced(tmp_path, "-f", "-y", "-e", "trace=fcntl,read,pread64,pwrite64"), tmp_path
    )
    yield server
    server.stop()


def add_note(server, project="demo"):
    return server.api("POST", "advisories", {"level": "note", "text": "x", "project": project})[
        "id"
    ]


def test_no_wheel_is_read_under_the_write_lock(watched, tmp_path):
    for number in range(3):
        assert post_patch(watched, add_note(watched), f"demo/{number}.so", b"patched").ok
    wheel = make_wheel(files={"demo/1.so": b"original"})
    calls = calls_during(tmp_path, lambda: watched.publish(wheel))
    assert any(is_locked for _, _, is_locked in calls)
    assert not [path for _, path, is_locked in calls if is_locked and "/tmp/upload-" in path]
    shown = watched.api("GET", f"builds/{wheel.sha256}")["advisories"]
    assert [advisory["target"] for advisory in shown if advisory["patch"]] == ["demo/1.so"]


def test_a_patch_looks_only_at_its_project_and_at_each_wheel_once(watched, tmp_path):
    large.fill(RELEASE, watched.data, 4000)
    watched.publish(make_wheel(files={"demo/_c.so": b"original"}))
    watched.publish(make_wheel(version="2.0"))
    advisory = add_note(watched)

    def attach():
        assert post_patch(watched, advisory, "demo/_c.so", b"patched").ok

    pages = [path for _, path, _ in calls_during(tmp_path, attach) if "catalog.sqlite" in path]
    assert len(pages) < query(watched.data / "catalog.sqlite", "PRAGMA page_count")[0][0] / 10
    assert not [path for _, path, _ in calls_during(tmp_path, attach) if "/files/" in path]


def test_a_checkpoint_holds_the_write_lock(watched, tmp_path):
    """Without it, SQLite before 3.51.3 can lose a commit that another process makes meanwhile."""
    wheel = watched.publish(make_wheel())

    def fill_the_log():
        for number in range(24):
            notes = {language: str(number % 10) * 60000 for language in ("en", "zh", "de", "fr")}
            watched.api("PATCH", f"builds/{wheel.sha256}", {"notes": notes})

    calls = calls_during(tmp_path, fill_the_log)
    copied = [held for call, path, held in calls if call == "pwrite64" and path.endswith(".sqlite")]
    assert copied and all(copied)
    assert (watched.data / "catalog.sqlite-wal").stat().st_size < 5 << 20
