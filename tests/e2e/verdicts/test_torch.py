"""Which torch an extension works with."""

from tests.support.binaries import elf, fatbin, hip_bundle
from tests.support.verdicts import (
    LINUX,
    NEW_ABI,
    OLD_ABI,
    assert_verdicts,
    facts,
    match,
    module,
    torch_module,
    wheel_of,
)
from tests.support.wheels import make_wheel

SINCE_2_8 = "_ZN3c104cuda9SetDeviceEab"
BEFORE_2_10 = "_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_ib"


def pinned(server):
    return server.publish(wheel_of({"_c.so": torch_module(OLD_ABI)}, requires=["torch (==2.6.0)"]))


def test_a_pin_and_the_symbols_give_version_channel_and_abi(server):
    dist = pinned(server)
    build = facts(server, dist)
    assert build["labels"] == {"torch": "2.6.0", "cxx11abi": "false"}
    assert (build["warnings"], build["missing"]) == ([], [])
    assert_verdicts(server, dist, {
        "torch=2.6": "yes",
        "torch=2.6.0+cu124": "yes",
        "torch=2.6.0+cu121 toolkit=11.8 cudnn=8.2": "yes",
        "torch=2.6.1+cu124": "no",
        "torch=2.5.1+cu124": "no",
        "torch=2.6.0+cu118": "no",
        "torch=2.6.0+cpu": "no",
        "torch=2.6.0+rocm6.2": "no",
        "torch=2.6.0+cu126": "no",
        "torch=2.6.0+cu126 label.cxx11abi=False": "yes",
        "torch=2.6.0+cu124 label.cxx11abi=1": "no",
        "torch=2.6.0+mine": "unknown",
        "label.torch=2.11": "no",
    })  # fmt: skip


def test_the_plus_may_be_escaped_or_a_space(server):
    dist = pinned(server)
    for plus in ("+", "%2B", "%20"):
        assert server.listed("demo", f"/torch=2.6.0{plus}cu124") == [dist.sha256]
        assert server.listed("demo", f"/torch=2.6.0{plus}cu118") == []
        assert server.get(f"/api/v1/builds?torch=2.6.0{plus}cu118").json()["builds"] == []


def test_symbols_bound_a_floor(server):
    members = {"_c.so": torch_module(NEW_ABI, SINCE_2_8, BEFORE_2_10)}
    dist = server.publish(wheel_of(members, requires=["torch>=2.0"]))
    build = facts(server, dist)
    assert (build["torch_releases"], build["labels"]) == (">=2.8,<2.10", {"cxx11abi": "true"})
    assert build["install"][-1].endswith(" 'torch>=2.8,<2.10'")
    assert_verdicts(server, dist, {
        "torch=2.7.1+cu128": "no", "torch=2.8.0+cu128": "yes", "torch=2.9": "yes",
        "torch=2.10": "no",
    })  # fmt: skip


def test_the_stable_abi_works_with_later_releases(server):
    member = torch_module("aoti_torch_get_dim", "torch_parallel_for")
    dist = server.publish(wheel_of({"_c.so": member}))
    assert facts(server, dist)["labels"] == {"torch": "2.10+"}
    assert_verdicts(server, dist, {"torch=2.9.1": "no", "torch=2.10": "yes", "torch=2.16.0": "yes"})


def test_without_symbols_the_requirement_decides(server):
    dist = server.publish(wheel_of({}, requires=["torch>=2.1,<2.8", "torch<2; extra == 'old'"]))
    assert_verdicts(server, dist, {
        "torch=2.0": "no", "torch=2.7.1+cpu": "yes", "torch=2.6.0+cu124 gpu=rtx-5090": "yes",
        "torch=2.8": "no",
    })  # fmt: skip


def test_a_pin_with_a_channel_and_torchaudio_need_that_very_channel(server):
    strict = server.publish(wheel_of({}, requires=["torch==2.6.0+cu124"]))
    assert_verdicts(server, strict, {"torch=2.6.0+cu124": "yes", "torch=2.6.0+cu121": "no"})
    members = {
        "_c.so": torch_module("torch_parallel_for", cuda=13),
        "version.py": b"__version__ = '2.11.0+cu130'",
    }
    audio = server.publish(wheel_of(members, "torchaudio"))
    assert_verdicts(server, audio, {"torch=2.16.0+cu130": "yes", "torch=2.16.0+cu132": "no"})


def test_an_optional_member_makes_no_extension(server):
    members = {"_c.so": module(bytes(9000)), "ops.so": torch_module(OLD_ABI)}
    dist = server.publish(wheel_of(members))
    assert facts(server, dist)["labels"] == {}
    assert_verdicts(server, dist, {"torch=2.8.0+cpu": "yes"})


def test_torch_itself_goes_by_its_facts(server):
    version = b"cuda = '12.4'\nhip = None\n"
    plain = server.publish(wheel_of({"version.py": version}, "torch", "2.6.0"), cc="8.0")
    others = {
        c: server.publish(make_wheel("torch", f"2.6.0+{c}", LINUX))
        for c in ("cpu", "cu118", "rocm6.2")
    }
    server.publish(make_wheel("torch", "2.5.1+cu124", LINUX))
    assert server.listed("torch", "/torch=2.6.0+cu124") == [plain.sha256]
    assert len(server.listed("torch", "/torch=2.6")) == 4
    for channel, dist in others.items():
        assert server.listed("torch", f"/torch=2.6.0+{channel}") == [dist.sha256]
    # The one that is installed has no say in which replaces it.
    assert (
        match(server, "torch 2.1.0+cpu\nA100", "torch")["matches"][0]["build"]["sha256"]
        == plain.sha256
    )


def test_an_extension_runs_only_where_its_torch_does(server):
    dist = pinned(server)
    asks = ["gpu=rtx-5090", "gpu=rtx-5090 torch=2.6.0+cu124"]
    assert_verdicts(server, dist, dict.fromkeys(asks, "no"))
    assert_verdicts(
        server, dist, {f"{asks[1]} torch_cc=9.0,12.0": "jit", "gpu=h100 torch_cc=8.0": "no"}
    )

    own = server.publish(make_wheel("torch", "2.6.0+cu124", LINUX), cc="12.0")
    assert_verdicts(server, dist, dict.fromkeys(asks, "jit"))
    assert_verdicts(server, dist, {"gpu=h100 torch=2.6.0+cu124": "no", "gpu=h100": "yes"})
    assert server.listed("demo", "/gpu=rtx-5090") == [dist.sha256]
    server.api("DELETE", f"builds/{own.sha256}")
    assert_verdicts(server, dist, dict.fromkeys(asks, "no"))


def test_the_abi_of_a_hosted_torch_prevails(server):
    dist = server.publish(wheel_of({"_c.so": torch_module(NEW_ABI)}, requires=["torch==2.5.1"]))
    assert_verdicts(server, dist, {"torch=2.5.1+cu124": "no"})
    members = {
        "lib/libc10.so": elf("libc10.so"),
        "lib/a.so": torch_module(NEW_ABI, code=fatbin("8.0")),
    }
    torch = server.publish(wheel_of(members, "torch", "2.5.1+cu124"))
    assert facts(server, torch)["labels"] == {"cxx11abi": "true"}
    assert_verdicts(server, dist, {"torch=2.5.1+cu124": "yes"})


def test_a_view_lists_the_twin_with_the_abi_of_its_torch(server):
    for abi in ("true", "false"):
        wheel = make_wheel(mark=abi).named(f"demo-1.0+cu12torch2.6cxx11abi{abi}-py3-none-any.whl")
        server.publish(wheel)
    for torch, abi in (("2.6.0+cu124", "false"), ("2.6.0+cu126", "true"), ("2.6", "false")):
        [sha256] = server.listed("demo", f"/torch={torch}")
        assert server.api("GET", f"builds/{sha256}")["labels"]["cxx11abi"] == abi


def test_a_wheel_with_a_library_for_each_channel_loads_torchs(server):
    members = {
        "liba_cuda118.so": elf(needs=["libcudart.so.11.0"], data=fatbin("6.0", "8.0")),
        "liba_cuda130.so": elf(needs=["libcudart.so.13"], data=fatbin("8.0", "12.0")),
        "liba_rocm62.so": elf(needs=["libamdhip64.so.6"], data=hip_bundle("gfx90a")),
        "liba_cpu.so": elf(),
    }
    dist = server.publish(wheel_of(members, requires=["torch>=2.3"]))
    build = facts(server, dist)
    assert (build["accelerator"], build["accelerators"]) == ("cuda", ["cuda", "rocm"])
    assert (build["alternatives"], build["warnings"]) == (["cpu", "cu118", "cu130", "rocm6.2"], [])
    assert_verdicts(server, dist, {
        "cc=6.1 driver=470.1": "yes", "cc=12.0 driver=580.95": "yes", "cc=12.0 driver=570.1": "no",
        "cc=6.1,12.0": "no", "cc=12.0 cuda=11.8": "no", "cc=3.7": "no", "gpu=none": "yes",
        "gfx=gfx90a": "yes", "gfx=gfx1100": "no", "gfx=gfx90a rocm=7.0": "no",
        "accelerator=rocm": "yes",
        "torch=2.6.0+cu118": "yes", "torch=2.6.0+cu124": "no", "torch=2.11.0+cu132": "unknown",
        "torch=2.6.0+cpu": "yes", "torch=2.6.0+cpu cc=8.0": "no", "torch=2.6.0+rocm6.2": "yes",
    })  # fmt: skip


def test_a_suggestion_names_the_torch_to_use(server):
    pinned(server)
    [suggestion] = match(server, "A100\ntorch==2.8.0+cu128", "demo")["suggestions"]
    assert "use torch 2.6.0 for CUDA 12" in suggestion


def test_an_advisory_can_be_about_a_torch(server):
    dist = pinned(server)
    other = server.publish(make_wheel(version="0.9"))
    server.api(
        "POST", "advisories", {"level": "unstable", "project": "demo", "torch": "2.6", "text": "No"}
    )
    assert [facts(server, build)["status"] for build in (dist, other)] == ["unstable", "stable"]
