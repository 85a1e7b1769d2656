"""What the tables of torch say of unread files, and of stacks without a hosted torch."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.binaries import fatbin, pe
from tests.support.server import SIMPLE_JSON
from tests.support.stacks import gpu_wheel, stack
from tests.support.verdicts import NEW_ABI, assert_verdicts, torch_module, wheel_of
from tests.support.wheels import make_wheel

X86, ARM = "manylinux_2_28_x86_64", "manylinux_2_28_aarch64"


def unread(cache, project):
    builds = cache.api("GET", f"builds?project={project}")["builds"]
    return {(build["version"], *build["platform"]): build for build in builds}


def test_an_unread_torch_has_the_row_of_its_platform(cache, index):
    expected = {
        ("2.16.0", X86): ("cuda", "7.5 8.0 8.6 9.0 10.0 12.0"),
        ("2.16.0", ARM): ("cuda", "8.0 9.0 10.0 11.0 12.0"),
        ("2.16.0+cu126", ARM): ("cuda", "8.0 9.0"),
        ("2.8.0", ARM): ("none", ""),
        ("2.16.0", "win_amd64"): ("none", ""),
        ("2.16.0", "macosx_14_0_arm64"): ("none", ""),
        ("2.16.0+cu126", "win_amd64"): ("cuda", "5.0 6.0 7.0 7.5 8.0 8.6 9.0"),
        ("2.16.0+cu131", X86): ("cuda", ""),
        ("2.16.0", "linux_aarch64"): (None, ""),
        ("2.16.0", "manylinux_2_28_ppc64le"): (None, ""),
        ("2.99.4", X86): (None, ""),
    }
    for version, platform in expected:
        # Without metadata, a file with a local version is read to learn its true name.
        wheel = make_wheel("torch", version, f"cp312-cp312-{platform}")
        index.add(wheel, has_metadata="+" in version)
    assert cache.get("/simple/torch/").ok
    assert {
        key: (build["accelerator"], " ".join(build["sass"] or ()))
        for key, build in unread(cache, "torch").items()
    } == expected


def test_a_companion_is_tied_to_a_torch_only_as_far_as_the_table_goes(cache, index):
    for version in ("0.28.1", "0.29.2", "0.31.0"):
        index.add(gpu_wheel("torchvision", version, "9.0"), has_metadata=False)
    assert cache.get("/simple/torchvision/").ok
    labels = {
        key[0]: one["labels"].get("torch") for key, one in unread(cache, "torchvision").items()
    }
    assert labels == {"0.28.1": "2.13", "0.29.2": None, "0.31.0": None}


def test_a_requirement_prevails_over_the_table_of_companions(cache, index):
    index.add(gpu_wheel("torchvision", "0.28.1", "9.0", requires=["torch>=2.13"]))
    [file] = cache.get("/simple/torchvision/", headers={"Accept": SIMPLE_JSON}).json()["files"]
    assert cache.get(file["url"] + ".metadata").ok
    [build] = unread(cache, "torchvision").values()
    assert (build["torch_requires"], build["labels"].get("torch")) == (">=2.13", None)


@pytest.mark.parametrize(
    ("tag", "cuda", "machine"),
    [(ARM, 13, "gpu=h100 platform=linux arch=aarch64"), ("win_amd64", 0, "platform=windows")],
)
def test_a_stack_is_sure_beyond_x86_linux(server, tag, cuda, machine):
    members = {"_c.so": torch_module(NEW_ABI, cuda=cuda)} if cuda else {}
    server.publish(wheel_of(members, requires=["torch==2.14.1"], tag=f"cp312-cp312-{tag}"))
    answer = stack(server, f"{machine} python=3.12", "demo")
    assert [member["verdict"] for member in answer["builds"]] == ["yes"]
    assert answer["others"] == ["torch==2.14.*"]


def test_a_row_of_an_earlier_release_is_for_x86_linux(server, tmp_path):
    cells = {"torch": "2.16", "channel": "cu132", "cxx11abi": "true", "sass": "6.1"}
    cells |= {"ptx": "none", "on_pypi": "yes"}
    server.publish(make_wheel(headers=["Requires-Dist: torch==2.16.0"]))
    server.stop()
    with closing(sqlite3.connect(server.data / "catalog.sqlite")) as catalog, catalog:
        row = ("torch", "2.16\tcu132", json.dumps(cells))
        catalog.execute("INSERT INTO reference_rows (name, key, cells) VALUES (?, ?, ?)", row)
    server.start()

    def torch_for(machine):
        return stack(server, f"platform=linux {machine}", "demo")["torch"]

    assert torch_for("arch=x86_64 cc=6.1") == torch_for("arch=aarch64 cc=9.0") == "2.16+cu132"
    assert torch_for("arch=x86_64 cc=9.0") is torch_for("arch=aarch64 cc=6.1") is None

    (tmp_path / "rows").write_text(
        "torch,channel,platform,on_pypi,pythons\n2.16,cu132,Linux_x86_64,yes,3.9 CP313t\n"
    )
    server.command("reference", "add", "--table", "torch", tmp_path / "rows")
    [_, added] = server.command(
        "reference", "list", "--table", "torch", "--added"
    ).stdout.splitlines()
    assert "\tcp39 cp313t\t" in added
    assert server.command("reference", "reset", "--table", "torch").stdout.endswith(": 1\n")


def test_the_row_that_the_manual_has_admins_copy_is_for_x86_linux(server):
    listed = server.command("reference", "list", "--table", "torch").stdout
    assert "\tlinux_x86_64\t" in listed.splitlines()[-1]


def test_a_cuda_extension_for_windows_runs_where_its_torch_does(server):
    members = {"_c.pyd": pe(["cudart64_12.dll"]) + fatbin("6.0", "compute_60")}
    dist = server.publish(wheel_of(members, requires=["torch==2.6.0"], tag="cp312-cp312-win_amd64"))
    assert_verdicts(server, dist, {
        "cc=6.1": "yes", "cc=6.1 torch=2.6.0+cu124": "yes", "cc=12.0": "no",
    })  # fmt: skip


@pytest.mark.parametrize(
    ("symbols", "verdict"),
    [([], "yes"), (["_ZN3c104cuda9SetDeviceEab"], "yes"), (["_ZN3c104cuda8inventedEv"], "unknown")],
)
def test_an_extension_links_with_a_cuda_torch_that_pypi_lacks(server, symbols, verdict):
    members = {"_c.so": torch_module(NEW_ABI, *symbols)}
    dist = server.publish(wheel_of(members, tag=f"cp312-cp312-{ARM}"))
    assert_verdicts(server, dist, {"cc=9.0 torch=2.9.1+cu128": verdict})
