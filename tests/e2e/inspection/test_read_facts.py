"""What the server does with the facts that it reads from binaries."""

import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.binaries import elf, macos_tensorflow
from tests.support.osx_builds import CAPABILITIES, CU90, CU92
from tests.support.wheels import make_wheel

LINUX = "cp311-cp311-linux_x86_64"


@pytest.fixture(scope="module")
def twins():
    capabilities = CAPABILITIES.split(",")
    return [macos_tensorflow(r.version, r.tag, r.cuda, r.cudnn, capabilities) for r in (CU92, CU90)]


def test_plain_twine_keeps_both_twins_and_flags_cu92(server, clients, twins):
    for dist in twins:
        result = clients.twine(f"{server.url}/legacy/", server.admin, dist.save(clients.folder))
        assert result.returncode == 0, result.stdout
    builds = server.api("GET", "builds")["builds"]
    assert [(b["cuda"], b["status"]) for b in builds] == [("9.2", "unstable"), ("9.0", "stable")]
    assert {",".join(build["sass"]) for build in builds} == {CAPABILITIES}
    assert server.listed("tensorflow", "/gpu=gtx-970") == [twins[1].sha256]


@pytest.mark.parametrize(
    ("declared", "linked"),
    [({"cuda": "9.0"}, "CUDA 9.2"), ({"cudnn": "6"}, "cuDNN 7"), ({"accelerator": "none"}, "cuda")],
)
def test_a_declaration_against_the_binaries_is_refused(server, twins, declared, linked):
    response = server.post(twins[0], declared)
    assert response.status_code == 400
    assert (
        linked in response.reason and f"{[*declared.values()][0]} was declared" in response.reason
    )
    assert server.stored_files() == []


def linking(*needs):
    return make_wheel(tag=LINUX, files={"demo/_core.so": elf("_core.so", needs)})


def test_a_declaration_adds_the_digits_that_the_binaries_lack(server):
    dist = linking("libcudart.so.12", "libcudnn.so.9")
    assert server.post(dist).json()["cuda"] == "12"
    build = server.post(dist, {"cuda": "12.4", "cudnn": "9.1"}).json()
    assert (build["cuda"], build["cudnn"]) == ("12.4", "9.1")


def test_a_malformed_library_is_a_warning(server):
    dist = make_wheel(tag=LINUX, files={"demo/_core.so": elf()[:100]})
    build = server.post(dist).json()
    assert any("demo/_core.so" in warning for warning in build["warnings"])
    assert (build["accelerator"], server.listed("demo")) == (None, [dist.sha256])


def test_a_crash_in_the_child_costs_only_that_upload(server):
    slow = make_wheel("slow", files={"slow/zeros": bytes(400 << 20)})
    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(server.post, slow)
        while not upload.done():
            for path in Path(f"/proc/{server.process.pid}/task").glob("*/children"):
                with suppress(OSError):
                    for child in path.read_text().split():
                        os.kill(int(child), signal.SIGKILL)
    assert not upload.result().ok
    assert server.stored_files() == []
    server.publish(slow)


def test_rescan_reads_again_and_keeps_what_was_declared_or_overridden(server):
    dist = linking("libcudart.so.12", "libcudnn.so.9")
    server.publish(dist.named(dist.filename.replace("1.0", "1.0+torch2.4")), cuda="12.4")
    server.api("PATCH", f"builds/{dist.sha256}", {"facts": {"cudnn": "9.9"}})
    before = server.api("GET", f"builds/{dist.sha256}")

    # As if a version that could not read ELF had stored it.
    with closing(sqlite3.connect(server.data / "catalog.sqlite")) as database, database:
        database.execute("UPDATE build_origins SET read = json_remove(read, '$.facts.needs')")
    settled = server.api("PATCH", f"builds/{dist.sha256}", {"facts": {"cudnn": "9.9"}})
    assert settled["needs"] is None

    assert "changed: needs" in server.command("rescan").stdout
    after = server.api("GET", f"builds/{dist.sha256}")
    assert after == before
    assert (after["cuda"], after["cudnn"], after["labels"]) == ("12.4", "9.9", {"torch": "2.4"})
    assert "changed: none" in server.command("rescan", dist.sha256).stdout
