"""The ways in which installing GPU wheels goes wrong in public: each is explained or prevented.

A missing bundle and a new need are in publishing/test_bundles.py; names with + and repeated uploads
are in publishing/test_upload.py; "already satisfied" and a library off the loader's path are in
installing/test_installer.py.
"""

# ruff: noqa: E501 (error lines are quoted whole)
import pytest

from tests.support.binaries import elf
from tests.support.bundles import post_patch
from tests.support.failures import EXPLANATIONS, diagnose
from tests.support.osx_builds import CU90
from tests.support.wheels import make_wheel

LINUX = "cp311-cp311-linux_x86_64"
TRACE = 'File "/env/lib/python3.11/site-packages/demo/__init__.py", line 1, in <module>\r\n'


def linked(version, needs=(), glibc=(), name="demo"):
    return make_wheel(
        name, version, LINUX, files={f"{name}/_c.so": elf("_c.so", needs, glibc=glibc)}
    )


def test_known_errors_are_explained(server):
    for text, cause, cure in EXPLANATIONS:
        [finding] = diagnose(server, text)
        assert cause in finding["cause"] and cure in finding["cure"], finding


def test_unknown_text_finds_nothing(server):
    for text in ("", "ZeroDivisionError: division by zero", "Successfully opened libcublas.so.9.0"):
        assert diagnose(server, text) == []


@pytest.mark.parametrize(
    ("text", "broken", "working", "view"),
    [
        (
            "libcublas.so.9.0: cannot open shared object file",
            ({"needs": ["libcublas.so.9.0"]}, {}),
            ({"needs": ["libcublas.so.10.0"]}, {}),
            "/toolkit=10.0",
        ),
        (
            "Ignoring gpu device with Cuda compute capability 5.2. The minimum required Cuda capability is 6.1.",
            ({}, {"cc": "6.1"}),
            ({}, {"cc": "5.2"}),
            "/gpu=gtx-970",
        ),
        (
            "Orin with CUDA capability sm_87 is not compatible with the current PyTorch installation",
            ({}, {"cc": "8.0"}),
            ({}, {"cc": "8.7"}),
            "/gpu=jetson-agx-orin",
        ),
        (
            "Loaded runtime CuDNN library: 5005 but source was compiled with 5105",
            ({}, {"cudnn": "5.1"}),
            ({}, {"cudnn": "5.0"}),
            "/cudnn=5.0",
        ),
        ("Illegal instruction", ({}, {"simd": "avx2"}), ({}, {"simd": "sse4"}), "/simd=avx"),
        (
            "/lib/libc.so.6: version `GLIBC_2.32' not found (required by _c.so)",
            ({"glibc": ["2.32"]}, {}),
            ({"glibc": ["2.17"]}, {}),
            "/glibc=2.31",
        ),
    ],
    ids=["toolkit", "capability", "jetson", "cudnn", "simd", "glibc"],
)
def test_a_view_prevents_it_and_diagnose_offers_the_build_that_works(
    server, text, broken, working, view
):
    server.publish(linked("2.0", **broken[0]), **broken[1])
    good = server.publish(linked("1.0", **working[0]), **working[1])
    server.publish(linked("1.0", name="unrelated", **working[0]), **working[1])
    assert server.listed("demo", view) == [good.sha256]
    [finding] = diagnose(server, TRACE + text)
    assert [build["sha256"] for build in finding["builds"]] == [good.sha256]


def test_an_old_driver_is_told_which_it_needs(server):
    server.publish(make_wheel(), cuda="9.2")
    [finding] = diagnose(server, "CUDA driver version is insufficient\nfor CUDA runtime version")
    assert "CUDA 9.2 needs driver 396.26 on Linux" in finding["cure"]


def test_an_extension_is_installed_with_the_torch_that_it_was_built_for(server):
    server.publish(linked("1.0", ["libc10.so"]), label_torch="2.1")
    [finding] = diagnose(server, TRACE + "_c.so: undefined symbol: _ZN3c104cuda9SetDeviceEi")
    [build] = finding["builds"]
    assert build["warnings"] == []
    assert (build["install"][-1].endswith(" 'torch==2.1.*'"), build["missing"]) == (True, [])


def test_the_nccl_error_leads_to_its_patch(server):
    target = "tensorflow/contrib/nccl/python/ops/_nccl_ops.so"
    server.publish(make_wheel("tensorflow", "1.8.0", CU90.tag, files={target: b"old"}))
    assert post_patch(server, 2, target, b"new").status_code == 200
    [finding] = diagnose(server, "NotFoundError: dlopen(x, 6): Symbol not found: _ncclAllReduce")
    url = finding["advisory"]["patch"]["url"]
    assert (server.url + url in finding["cure"], server.get(url).content) == (True, b"new")


def test_a_patch_can_be_replaced_back_and_forth(server):
    server.publish(make_wheel())
    note = server.api("POST", "advisories", {"level": "note", "project": "demo", "text": "Broken"})
    for content in (b"one", b"two", b"one", b"two"):
        answer = post_patch(server, note["id"], "demo/__init__.py", content)
        assert answer.status_code == 200, answer.text
        assert server.get(answer.json()["patch"]["url"]).content == content
