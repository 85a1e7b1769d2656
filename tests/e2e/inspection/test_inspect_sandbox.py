"""What a file that subverts its inspection can do. tests/sandbox/intruder.c plays the part."""

import ctypes
import hashlib
import json
import re
import subprocess

import pytest

from tests.support.bundles import post_bundle, tar_bytes
from tests.support.server import RELEASE, ROOT, run_program, traced
from tests.support.wheels import make_sdist, make_wheel

WHEEL, BUNDLE = make_wheel(), tar_bytes({"liba.so": b"a"})


@pytest.fixture(scope="module")
def program():
    return RELEASE


def intruder(deed, **settings):
    named = {f"INTRUDER_{name.upper()}": str(value) for name, value in settings.items()}
    return {"LD_PRELOAD": str(ROOT / "build/intruder.so"), "INTRUDER_DEED": deed, **named}


def intrude(folder, deed, dist=WHEEL, **settings):
    return run_program(RELEASE, "inspect", dist.save(folder), env=intruder(deed, **settings))


def outcome(deed, log):
    found = re.search(rf"{deed}: (\w+)", log)
    assert found, log
    return found[1]


@pytest.fixture
def victim(tmp_path):
    (tmp_path / "victim").write_text("private")
    return tmp_path / "victim"


ON_FILES = ["open", "create", "truncate", "unlink", "chmod", "stat", "memfd"]
ON_PROCESSES = ["execute", "fork", "clone3", "kill", "tgkill", "trace", "peek", "limits", "outlive"]


# Only the filter answers ENOSYS, so none of these rests on Landlock.
@pytest.mark.parametrize("deed", [*ON_FILES, "socket", "socketpair", *ON_PROCESSES])
def test_seccomp_refuses(tmp_path, victim, deed):
    result = intrude(tmp_path, deed, path=victim)
    assert (outcome(deed, result.stderr), result.returncode) == ("ENOSYS", 0)
    assert victim.read_text() == "private"


def test_sdists_and_bundles_are_confined_from_their_first_byte(tmp_path, victim, start_server):
    assert outcome("open", intrude(tmp_path, "open", make_sdist(), path=victim).stderr) == "ENOSYS"
    server = start_server(env=intruder("open", path=victim))
    assert post_bundle(server, BUNDLE).ok
    assert outcome("open", server.log.read_text()) == "ENOSYS"


@pytest.mark.parametrize(
    ("deed", "since", "refusal"),
    [
        ("open", 1, "EACCES"),
        ("unlink", 1, "EACCES"),
        ("truncate", 3, "EACCES"),
        ("kill", 6, "EPERM"),
    ],
)
def test_landlock_refuses_by_itself_where_the_kernel_has_it(tmp_path, victim, deed, since, refusal):
    create_ruleset, ask_version = 444, 1
    version = ctypes.CDLL(None).syscall(create_ruleset, None, ctypes.c_size_t(0), ask_version)
    result = intrude(tmp_path, deed, path=victim, no_seccomp=1)
    assert outcome(deed, result.stderr) == (refusal if version >= since else "done")


def test_a_kernel_without_landlock_still_gets_seccomp(tmp_path, victim):
    settings = [f"-E{name}={value}" for name, value in intruder("open", path=victim).items()]
    launcher = traced(tmp_path, "-f", "-einject=landlock_create_ruleset:error=ENOSYS", *settings)
    result = run_program(launcher, "inspect", WHEEL.save(tmp_path))
    assert (outcome("open", result.stderr), result.returncode) == ("ENOSYS", 0)


def test_without_seccomp_the_file_is_not_read(tmp_path):
    # libseccomp would fall back on prctl. Its earlier uses are PDEATHSIG and NO_NEW_PRIVS.
    faults = ["seccomp", "landlock_create_ruleset", "prctl:when=3+"]
    launcher = traced(tmp_path, "-f", *(f"-einject={fault}:error=EINVAL" for fault in faults))
    result = run_program(launcher, "inspect", WHEEL.save(tmp_path))
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot confine the inspection with seccomp: Invalid argument; use" in result.stderr
    assert "pread64(0," not in (tmp_path / "trace").read_text()


def test_the_systemd_unit_allows_the_calls_that_confine(tmp_path):
    launcher = traced(tmp_path, "-f", "-etrace=/seccomp|landlock")
    assert run_program(launcher, "inspect", WHEEL.save(tmp_path)).returncode == 0
    made = set(re.findall(r"(\w+)\(", (tmp_path / "trace").read_text()))
    lists = re.findall(r"SystemCallFilter=(.*)", (ROOT / "deploy/systemd/sandbox").read_text())
    assert "seccomp" in made and made <= set(" ".join(lists).split())


@pytest.mark.parametrize("deed", ["write-input", "cut-input", "map-input"])
def test_an_upload_cannot_be_changed_after_it_was_hashed(start_server, deed):
    server = start_server(env=intruder(deed))
    server.publish(WHEEL)
    assert outcome(deed, server.log.read_text()) in ("EBADF", "EINVAL", "EACCES")
    assert server.get(f"/files/{WHEEL.sha256}/{WHEEL.filename}").content == WHEEL.data


def test_the_log_cannot_be_erased(start_server):
    server = start_server(env=intruder("cut-log"))
    with server.log.open("a") as log:
        log.write("an earlier line\n")
    server.publish(WHEEL)
    assert outcome("cut-log", server.log.read_text()) == "EINVAL"
    assert "an earlier line" in server.log.read_text()


def test_the_log_cannot_be_forged_or_flooded(tmp_path):
    result = intrude(tmp_path, "flood-log")
    lines = result.stderr.splitlines()
    assert result.returncode == 0 and 0 < len(lines) < 1000 and "\033" not in result.stderr
    assert all(line.startswith("wheelyard: the inspection says: ") for line in lines)


def test_a_bundles_tar_cannot_grow_without_bound(start_server):
    server = start_server(env=intruder("grow-tar"))
    assert post_bundle(server, b"no archive").status_code == 400
    assert outcome("grow-tar", server.log.read_text()) == "EFBIG"


@pytest.mark.parametrize("deed", ["hang", "close-and-hang"])
def test_a_child_that_hangs_is_ended_at_the_wall_clock_limit(tmp_path, deed):
    command, environment = [RELEASE, "inspect", WHEEL.save(tmp_path)], intruder(deed, haste=1)
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "took more than 900 seconds" in result.stderr


def test_a_confined_child_can_still_abort(tmp_path):
    assert "died of signal 6" in intrude(tmp_path, "abort").stderr


def forger(reply, **settings):
    return intruder("forge", reply=json.dumps(reply), **settings)


@pytest.mark.parametrize(
    ("filename", "status"),
    [(WHEEL.filename, 200), (make_wheel("other").filename, 500), ("demo-1.0.tar.gz", 500)],
)
def test_a_reply_cannot_rename_the_file(start_server, filename, status):
    server = start_server(env=forger({"filename": filename}))
    assert server.post(WHEEL).status_code == status
    assert ("false file name" in server.log.read_text()) == (status == 500)


def test_a_reply_cannot_choose_any_status(start_server):
    unauthenticated = 2
    server = start_server(env=forger({"kind": unauthenticated, "error": "type your password"}))
    assert server.post(WHEEL).status_code == 500


FILE = {"path": "a", "sha256": hashlib.sha256(b"ab").hexdigest(), "start": 1, "size": 2}
LIBRARY = {"names": ["liba.so"], "system": "linux", "arches": ["x86_64"], "needs": []}
LIES = {
    "digest": {"files": [{**FILE, "sha256": WHEEL.sha256, "path": WHEEL.filename}]},
    "size": {"files": [FILE, {**FILE, "path": "b"}]},
    "path": {"files": [{**FILE, "path": "../a"}]},
    "link": {"files": [{"path": "a"}]},
    "library": {"libraries": [{**LIBRARY, "names": [1]}]},
}


@pytest.mark.parametrize("lie", [None, *LIES])
def test_what_a_reply_says_of_a_bundle_is_checked(start_server, lie):
    truth = {"package": {"filename": WHEEL.filename}, "files": [FILE], "libraries": [LIBRARY]}
    server = start_server(env=forger({**truth, **LIES.get(lie, {})}, tar="-ab"))
    assert post_bundle(server, BUNDLE).status_code == (500 if lie else 200)
    assert re.findall(r"has a false (\w+)", server.log.read_text()) == ([lie] if lie else [])
