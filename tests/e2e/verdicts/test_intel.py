"""Intel's GPUs."""

import pytest

from tests.support.binaries import elf, fatbin, pe
from tests.support.pages import find, get_page
from tests.support.stacks import chosen, stack
from tests.support.verdicts import (
    LINUX,
    NEW_ABI,
    assert_verdicts,
    facts,
    match,
    module,
    understood,
    wheel_of,
)
from tests.support.wheels import make_wheel

SYCL = module(needs=["libsycl.so.8"])
FOR_INTEL_ALONE = {
    "gpu=arc-a770": "unknown", "gpu=a100": "no", "gpu=mi300x": "no", "cuda=12.8": "no",
    "accelerator=xpu": "yes", "accelerator=none": "no",
}  # fmt: skip


@pytest.mark.parametrize(
    "dist",
    [
        wheel_of({"_c.so": module()}, version="1.0+xpu"),
        wheel_of({"_c.so": module()}, "demo-xpu"),
        wheel_of({"_c.so": SYCL}),
        wheel_of({"_c.so": module(needs=["libze_loader.so.1"])}),
        wheel_of({"_c.so": module(needs=["libc10_xpu.so"]), "_d.so": module()}),
        wheel_of({"_c.so": module(needs=["libtorch_xpu.so"])}, requires=["intel-sycl-rt"]),
        wheel_of({"version.py": b"cuda = None\nxpu: Optional[str] = '20250101'\n"}, "torch"),
        wheel_of({"_c.so": module()}, "torch", requires=["intel-sycl-rt==2025.1.1"]),
    ],
)
def test_each_sign_of_a_build_for_intel(server, dist):
    assert facts(server, server.publish(dist))["accelerator"] == "xpu"
    assert_verdicts(server, dist, FOR_INTEL_ALONE)


@pytest.mark.parametrize(
    "dist",
    [
        wheel_of({"_c.so": module()}, requires=["mkl", "intel-openmp"]),
        wheel_of({"_c.so": module()}, requires=["intel-sycl-rt; extra == 'xpu'"]),
        wheel_of({"libomptarget.so": elf(needs=["libze_loader.so.1"])}, "intel-openmp"),
        wheel_of({"_c.so": module()}, "intel-extension-for-pytorch"),
        wheel_of({"version.py": b"cuda = None\nxpu: Optional[str] = None\n"}, "torch"),
    ],
)
def test_what_is_no_sign(server, dist):
    assert facts(server, server.publish(dist))["accelerator"] == "none"


@pytest.mark.parametrize(
    "dist",
    [
        wheel_of({"_c.so": SYCL}, requires=["intel-sycl-rt"]),
        wheel_of({"_dpc.so": SYCL, "_host.so": module()}),
    ],
)
def test_a_build_that_loads_without_oneapi_is_a_cpu_build_elsewhere(server, dist):
    assert facts(server, server.publish(dist))["accelerator"] == "xpu"
    assert_verdicts(server, dist, {"gpu=none": "yes", "gpu=a100": "yes", "gpu=b580": "unknown"})
    server.publish(wheel_of({"_c.so": module(fatbin("8.0"))}, version="0.9"))
    assert_verdicts(server, dist, {"gpu=a100": "no", "gpu=mi300x": "yes"})


@pytest.mark.parametrize("name", ["sycl8.dll", "ze_loader.dll", "torch_xpu.dll", "c10_xpu.dll"])
def test_the_libraries_names_on_windows(server, name):
    dist = server.publish(wheel_of({"_c.pyd": pe([name])}, tag="cp312-cp312-win_amd64"))
    assert facts(server, dist)["accelerator"] == "xpu"


def test_level_zero_comes_with_a_gpus_driver(server):
    dist = server.publish(wheel_of({"_c.so": module(needs=["libze_loader.so.1"])}))
    assert_verdicts(server, dist, {"gpu=none": "no"})


def test_a_part_for_intel_takes_nothing_from_a_cuda_build(server):
    cuda = module(fatbin("8.0"), ["libcudart.so.12"])
    dist = server.publish(wheel_of({"_a.so": SYCL, "_b.so": cuda}))
    assert facts(server, dist)["accelerators"] == ["cuda", "xpu"]
    assert_verdicts(server, dist, {"gpu=a100": "yes", "gpu=arc-a770": "unknown"})


def test_a_library_for_intel_is_one_of_the_alternatives(server):
    members = {
        f"libdemo_{name}.so": elf(f"libdemo_{name}.so", data=fatbin("8.0") * ("cuda" in name))
        for name in ("cpu", "cuda118", "cuda126", "xpu")
    }
    dist = server.publish(wheel_of(members))
    assert_verdicts(server, dist, {"gpu=a100": "yes", "gpu=arc-a770": "unknown", "gpu=none": "yes"})


def channels(server, name="demo"):
    return {
        local: server.publish(make_wheel(name, f"2.8.0+{local}", LINUX)).sha256
        for local in ("cpu", "cu128", "xpu")
    }


def test_extensions_pair_with_intels_torch(server):
    channels(server, "torch")
    needs = ["libc10.so", "libc10_xpu.so"]
    members = {"_c.so": module(needs=needs, imports=[NEW_ABI])}
    own = server.publish(wheel_of(members, "vision", requires=["torch==2.8.0"]))
    assert_verdicts(server, own, {"torch=2.8.0+cpu": "no", "torch=2.8.0+cu128": "no"})
    assert server.listed("vision", "/torch=2.8.0+xpu") == [own.sha256]
    answer = stack(server, "gpu=arc-b580 platform=linux python=3.12", "vision")
    assert chosen(answer) == {"vision": "1.0", "torch": "2.8.0+xpu"}


def test_names_choose_the_channel(server):
    builds = channels(server)
    for view, local in {
        "xpu": "xpu",
        "gpu=arc-pro-b60": "xpu",
        "gpu=intel-arc-pro-a40": "xpu",
        "gpu=max-1550": "xpu",
        "gpu=flex-170": "xpu",
        "gpu=arc-140v": "xpu",
        "gpu=core-ultra-7-155h": "xpu",
        "gpu=a40": "cu128",
        "gpu=iris-xe": "cpu",
        "gpu=intel-uhd-graphics-770": "cpu",
        "gpu=uhd-graphics,rtx-4090": "cu128",
        "gpu=arc-140v/cc=8.9": "cu128",
    }.items():
        assert server.listed("demo", f"/{view}") == [builds[local]], view
    assert server.get("/gpu=arc-a999/simple/demo/").status_code == 400
    assert get_page(server, "/?gpu=Intel Arc A770").texts("tbody", ".cuda") == ["XPU"]
    assert "+xpu" in find(server, "", gpu="arc a770", project="demo").texts(".best", "h2")[0]


ARC = "[level_zero:gpu][level_zero:0] Intel(R) Level-Zero, Intel(R) Arc(TM) A770 Graphics 12.55.8"
LAPTOP = "00:02.0 VGA compatible controller: Intel Corporation Meteor Lake-P [Intel Arc Graphics]"
PLAIN = "00:02.0 VGA compatible controller: Intel Corporation Alder Lake-S GT1 [UHD Graphics 770]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ARC, "gpu=intel-arc-a770-graphics"),
        ("Intel® Arc™ B580", "gpu=intel-arc-b580"),
        ("| Name: Intel(R) Data Center GPU Max 1550 |", "gpu=intel-data-center-gpu-max-1550"),
        ("03:00.0 VGA controller: Intel Corporation DG2 [Arc A750]", "gpu=intel-arc-a750"),
        (
            "PyTorch version: 2.8.0\nCUDA used to build PyTorch: None\n"
            "XPU used to build PyTorch: 20250101\n"
            "* [0] _XpuDeviceProperties(name='Intel(R) Graphics [0xe223]', type='gpu')",
            "gpu=intel-arc-b-series torch=2.8.0+xpu",
        ),
        (f"{ARC}\ngfx1036\nROCm version: 6.4", "gpu=intel-arc-a770-graphics"),
        (LAPTOP, "gpu=intel-arc-graphics"),
        (f"{LAPTOP}\nRTX 4070", "cc=8.9"),
        (f"{LAPTOP}\ngfx1100", "gfx=gfx1100"),
        (f"{LAPTOP}\nPyTorch version: 2.8.0+cu128", "torch=2.8.0+cu128"),
        (f"{LAPTOP}\nNvidia driver version: 580.65", "driver=580.65"),
        (f"{PLAIN}\npython=3.12", "python=3.12"),
        ("Intel Core Ultra 7 155H\nIntel UHD Graphics 770\npython=3.12", "python=3.12"),
        ("GPU 0: Intel(R) UHD Graphics 770 (UUID: 1)\nRTX 4070", "cc=8.9"),
    ],
)  # fmt: skip
def test_pastes(server, text, expected):
    answer = match(server, text)
    assert (understood(answer), answer["questions"]) == (set(expected.split()), [])


def test_an_unknown_card_is_asked_about(server):
    assert "unknown GPU" in match(server, "Intel Arc C990")["questions"][0]
