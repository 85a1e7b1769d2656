"""The process that reads a file: what it inherits, its limits, and its death."""

import os
import re
import signal
import struct
import subprocess
import zipfile
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.binaries import elf, members_of
from tests.support.inspection import run_inspect
from tests.support.server import RELEASE, SANITIZED
from tests.support.wheels import Dist, make_wheel, zip_bytes


@pytest.fixture(scope="module")
def slow_wheel(tmp_path_factory):
    """It takes seconds to inflate, which is time enough to find the child and stop it."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    members = {**members_of(make_wheel()), "zeros": block * 4000}
    data = bytearray(zip_bytes(members, zipfile.ZIP_STORED))
    for method_at in (data.index(b"zeros") - 22, data.rindex(b"zeros") - 36):
        struct.pack_into("<H", data, method_at, zipfile.ZIP_DEFLATED)
        struct.pack_into("<I", data, method_at + 14, 4000 << 20)
    return Dist(make_wheel().filename, bytes(data)).save(tmp_path_factory.mktemp("slow"))


def reading_child(parent, has_read):
    """The child, once it has its limits and has read that many bytes."""
    while parent.poll() is None:
        for pid in Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split():
            limited = re.search(r"Max cpu time +\d", Path(f"/proc/{pid}/limits").read_text())
            if limited and int(Path(f"/proc/{pid}/io").read_text().split()[1]) >= has_read:
                return int(pid)
    pytest.fail("the inspection ended before its child was seen")


@contextmanager
def stopped_child(path, program=SANITIZED, has_read=0, **options):
    command = [program, "inspect", path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    ) as parent:
        try:
            child = reading_child(parent, has_read)
            os.kill(child, signal.SIGSTOP)
            yield parent, child
        finally:
            parent.kill()


def deliver(child, number):
    os.kill(child, number)
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGCONT)


def test_the_child_inherits_no_secrets_descriptors_or_blocked_signals(slow_wheel, tmp_path):
    def as_the_server_does():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

    environment = {**os.environ, "WHEELYARD_TOKEN": "secret"}
    with (
        open(tmp_path / "private", "w") as private,
        stopped_child(
            slow_wheel, env=environment, pass_fds=[private.fileno()], preexec_fn=as_the_server_does
        ) as (parent, child),
    ):
        process = Path(f"/proc/{child}")
        assert b"secret" not in (process / "environ").read_bytes()
        assert private.name not in [os.readlink(fd) for fd in (process / "fd").iterdir()]
        assert re.search(r"Max cpu time +300 ", (process / "limits").read_text())
        deliver(child, signal.SIGTERM)
        assert f"died of signal {signal.SIGTERM.value}" in parent.communicate()[1]


def test_the_release_builds_child_has_a_limit_on_memory(slow_wheel):
    with stopped_child(slow_wheel, RELEASE) as (_, child):
        limits = Path(f"/proc/{child}/limits").read_text()
    assert re.search(rf"Max data size +{512 << 20} +{512 << 20} ", limits)


def test_the_release_builds_child_has_a_filter_in_every_thread(slow_wheel):
    def filters(status):
        return int(re.search(r"Seccomp_filters:\t(\d+)", status)[1])

    inherited = filters(Path("/proc/self/status").read_text())
    with stopped_child(slow_wheel, RELEASE, has_read=1 << 20) as (_, child):
        statuses = [path.read_text() for path in Path(f"/proc/{child}/task").glob("*/status")]
    assert statuses
    for status in statuses:
        assert "NoNewPrivs:\t1" in status and filters(status) == inherited + 1


@pytest.mark.parametrize(
    ("cause", "message"),
    [(signal.SIGKILL, "died of signal 9"), (signal.SIGXCPU, "more than 300 seconds of CPU time")],
)
def test_the_childs_death_is_an_error_of_that_file(slow_wheel, cause, message):
    with stopped_child(slow_wheel) as (parent, child):
        deliver(child, cause)
        assert message in parent.communicate()[1]
        assert parent.returncode == 1


def test_no_temporary_file_is_left(tmp_path):
    wheel, scratch = make_wheel(files={"demo/a.so": elf()}), tmp_path / "scratch"
    environment = {"TMPDIR": str(scratch)}
    assert "cannot make a temporary file" in run_inspect(wheel, env=environment).stderr
    assert run_inspect(make_wheel(), env=environment).returncode == 0
    scratch.mkdir()
    assert run_inspect(wheel, env=environment).returncode == 0
    assert list(scratch.iterdir()) == []
