"""AMD's GPUs."""

import pytest

from tests.support.binaries import elf, hip_bundle
from tests.support.inspection import CHUNK, inspect_files
from tests.support.pages import find, get_page
from tests.support.verdicts import LINUX, assert_verdicts, facts, match, module, wheel_of
from tests.support.wheels import make_wheel


def rocm_wheel(*targets, **options):
    return wheel_of(
        {"_c.so": module(hip_bundle(*targets), ["libamdhip64.so.6", "libroctx64.so.4"])}, **options
    )


@pytest.mark.parametrize(("packing", "version"), [("", 0), ("zlib", 2), ("zstd", 2), ("zstd", 3)])
def test_bundles_are_read_in_each_form_and_across_chunks(packing, version):
    bundle = hip_bundle("gfx1100", "gfx90a:xnack-", packing=packing, version=version)
    for cut in (0, 2, 30):
        build = inspect_files({"demo/a.bin": bytes(CHUNK - cut) + bundle})
        assert (build["accelerator"], build["gfx"]) == ("rocm", ["gfx90a:xnack-", "gfx1100"])
        assert build["warnings"] == []


def test_stray_magics_are_no_sign_and_a_damaged_bundle_is_a_warning():
    build = inspect_files({"demo/a.bin": b"__CLANG_OFFLOAD_BUNDLE__ is a name. CCOB too." * 9})
    assert (build["accelerator"], build["warnings"]) == ("none", [])
    build = inspect_files({"demo/a.bin": hip_bundle("gfx908", packing="zstd")[:-20]})
    assert "AMD's GPU code is malformed" in build["warnings"][0] and build["accelerator"] is None


def test_a_rocm_build_runs_on_the_targets_that_it_names(server):
    dist = server.publish(rocm_wheel("gfx908", "gfx942", "gfx11-generic"))
    build = facts(server, dist)
    assert (build["rocm"], build["accelerators"], build["missing"]) == ("6", ["rocm"], [])
    assert_verdicts(server, dist, {
        "gfx=gfx908": "yes", "gfx=gfx90a": "no", "gfx=gfx908,gfx942": "yes",
        "gfx=gfx908,gfx90a": "no",
        "gfx=gfx1151": "yes", "gpu=rx-7900-xtx": "yes", "gpu=mi210": "no", "gpu=a100": "no",
        "rocm=6.4": "yes", "rocm=7.0": "no", "gpu=none": "no",
    })  # fmt: skip


def test_a_stated_setting_must_be_the_gpus(server):
    one = server.publish(rocm_wheel("gfx90a:xnack-"))
    assert_verdicts(server, one, {
        "gfx=gfx90a": "unknown", "gfx=gfx90a:sramecc+:xnack-": "yes", "gfx=gfx90a:xnack+": "no",
    })  # fmt: skip
    both = server.publish(rocm_wheel("gfx90a:xnack-", "gfx90a:xnack+", version="2"))
    assert_verdicts(server, both, {"gfx=gfx90a": "yes"})


def test_its_own_rocm_fits_any_that_is_installed(server):
    members = {"lib/libamdhip64.so": elf(), "version.py": b"cuda = None\nhip = '6.2.41133'\n"}
    torch = server.publish(wheel_of(members, "torch"))
    assert (facts(server, torch)["rocm"], facts(server, torch)["brings"]) == ("6.2", ["rocm"])
    assert_verdicts(server, torch, {"rocm=7.0": "yes"})
    assert_verdicts(
        server, server.publish(make_wheel(), rocm="6.4"), {"rocm=6.2": "no", "rocm=6.4": "yes"}
    )


def test_cuda_builds_do_not_fit_and_cpu_builds_only_without_a_rival(server):
    cpu = server.publish(make_wheel(version="1.0+cpu", tag=LINUX))
    server.publish(make_wheel(version="1.0+cu124", tag=LINUX))
    assert server.listed("demo", "/gfx1100") == [cpu.sha256]
    amd = server.publish(rocm_wheel("gfx1100", version="1.0+rocm6.2"))
    assert server.listed("demo", "/gfx1100") == [amd.sha256]


def test_the_table_the_finder_advisories_and_exports_know_amd(server, tmp_path):
    dist = server.publish(rocm_wheel("gfx1100"))
    other = server.publish(rocm_wheel("gfx942", version="2"))
    page = get_page(server, "/?gpu=AMD Radeon RX 7900 XTX")
    assert page.texts("tbody", ".cc") == ["gfx1100"] and page.texts("tbody", ".cuda") == ["ROCm 6"]
    assert "demo 1.0" in find(server, "", gpu="rx 7900 xtx", project="demo").texts(".best", "h2")[0]
    assert "PYTORCH_ROCM_ARCH='gfx1201'" in match(server, "gfx1201", "demo")["suggestions"][0]
    result = server.command("export", tmp_path / "site")
    assert result.returncode == 0, result.stderr
    listing = (tmp_path / "site/gfx=gfx1100/simple/demo/index.html").read_text()
    assert dist.sha256 in listing and other.sha256 not in listing
    server.api(
        "POST",
        "advisories",
        {"level": "unstable", "project": "demo", "gfx": "gfx942", "text": "No"},
    )
    assert server.listed("demo") == [dist.sha256]
