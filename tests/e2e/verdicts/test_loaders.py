"""Wheels whose GPU code is not simply one list of targets, and GPUs and CUDAs past the tables."""

import pytest

from tests.support.binaries import STATIC_RUNTIME, elf, fatbin, hip_bundle
from tests.support.verdicts import assert_verdicts, facts, judged, module, wheel_of
from tests.support.wheels import make_wheel

GENERAL = fatbin("7.5", "8.0", "9.0a", "12.0a", cuda="13.0")
CUDART = ["libcudart.so.13"]


def test_special_kernels_do_not_outvote_general_ones(server):
    members = {"_c.so": module(GENERAL * 3 + fatbin("9.0a") * 5, CUDART)}
    dist = server.publish(wheel_of(members))
    assert_verdicts(server, dist, {"cc=7.5": "yes", "cc=8.9": "yes", "cc=10.0": "no"})


def test_a_stray_general_list_does_not_outvote_special_kernels(server):
    dist = server.publish(wheel_of({"_c.so": module(GENERAL + fatbin("9.0a") * 30, CUDART)}))
    assert_verdicts(server, dist, {"cc=9.0": "yes", "cc=8.0": "no"})


@pytest.mark.parametrize(
    ("name", "version", "requires", "on_ampere"),
    [
        ("demo", "1.0", [], "no"),
        ("demo", "1.0", ["nvidia-cublas-cu13"], "no"),
        ("demo-ops-torch", "1.0", ["demo-ops-cu13"], "jit"),
        ("torchao", "0.18.0", [], "partly"),
        ("torchao", "9.0", [], "no"),
    ],
)
def test_a_wheel_with_special_kernels_alone(server, name, version, requires, on_ampere):
    members = {
        "hopper.so": elf(needs=CUDART, data=fatbin("9.0a") * 5),
        "blackwell.so": elf(needs=CUDART, data=fatbin("10.0", "compute_120")),
    }
    dist = server.publish(wheel_of(members, name, version, requires))
    assert_verdicts(
        server, dist, {"cc=9.0": "yes", "cc=12.0": "jit", "cc=8.0": on_ampere, "cc=7.0": "no"}
    )


def test_a_library_linked_into_torch_adds_no_gpu(server):
    flags = '#define NVCC_FLAGS_EXTRA "-gencode;arch=compute_70,code=sm_70"'
    members = {
        "include/ATen/cuda/CUDAConfig.h": flags.encode(),
        "lib/libtorch_cuda.so": elf(data=fatbin("7.0")),
        "lib/libtorch_cuda_linalg.so": elf(data=fatbin("5.0", "6.0", "7.0")),
    }
    dist = server.publish(wheel_of(members, "torch", "2.8.0"))
    assert_verdicts(server, dist, {"gpu=gtx-1080": "no", "gpu=v100": "yes"})


def test_evidence_for_one_maker_does_not_erase_the_other(server):
    members = {
        "cuda/_c.so": module(STATIC_RUNTIME + GENERAL),
        "hip/_c.so": module(hip_bundle("gfx1100") + bytes(9000), ["libamdhip64.so.7"]),
    }
    dist = server.publish(wheel_of(members))
    assert facts(server, dist)["accelerators"] == ["cuda", "rocm"]
    assert_verdicts(server, dist, {
        "cc=9.0 driver=580.95": "yes", "cc=9.0 driver=570.30": "no", "gfx=gfx1100": "yes",
        "gfx=gfx90a": "no", "gpu=none": "yes",
    })  # fmt: skip


def ptxas(release):
    return elf(data=f"Cuda compilation tools, release {release}, V{release}.1\0".encode())


def test_a_bundled_profiler_does_not_speak_for_a_compiler(server):
    members = {
        "_c.so": module(), "libdevice.10.bc": b"", "ocml.bc": b"", "bin/ptxas": ptxas("12.4"),
        "cupti-blackwell/libcheckpoint.so": elf(data=fatbin("7.5", "12.0", cuda="13.3")),
        "cupti-blackwell/libcupti.so.13": elf("libcupti.so.13", data=fatbin("7.5", cuda="13.3")),
    }  # fmt: skip
    dist = server.publish(wheel_of(members, "triton", "3.9.0"))
    assert_verdicts(server, dist, {
        "cc=8.0 driver=535.1 toolkit=none": "jit", "gfx=gfx90a": "jit", "cuda=11.8": "yes",
        "cc=12.0 driver=580.95": "unknown", "cc=8.0 driver=470.1": "unknown", "cc=3.7": "unknown",
    })  # fmt: skip


def test_only_its_cudas_major_hides_what_torch_pins(server):
    code = fatbin("8.0", "9.0a", cuda="12.8", packing="zstd")
    members = {"libcusparseLt.so.0": elf(data=code)}
    pinned = server.publish(wheel_of(members, "nvidia-cusparselt-cu12"))
    assert_verdicts(server, pinned, {
        "cc=12.0": "partly", "cc=8.0 driver=535.1": "partly", "cc=8.0 driver=470.1": "no",
    })  # fmt: skip
    other = server.publish(wheel_of({"_c.so": module(code)}, "nvidia-dali-cuda120"))
    assert_verdicts(server, other, {"cc=6.1": "no", "cc=8.0 driver=535.1": "no", "gpu=none": "no"})


@pytest.mark.parametrize(
    ("members", "requires", "verdicts"),
    [
        (
            {"_c.so": module(needs=["libnvrtc.so.13"])}, [],
            {"cc=8.0 driver=580.95": "jit", "cc=8.0 driver=535.1": "no", "gfx=gfx90a": "no"},
        ),
        (
            {"_c.so": module(needs=["libnvrtc.so.13"]), "gemm_sm90.cuh": b"", "sm100_x.cuh": b"",
             "include/cutlass/sm50_mma.h": b""}, [],
            {"cc=9.0": "jit", "cc=8.9": "unknown"},
        ),
        (
            {"libplugin.so": elf(needs=["libhiprtc.so.7", "libamdhip64.so.7"])}, [],
            {"gfx=gfx90a": "jit", "cc=8.0": "no", "gpu=none": "no"},
        ),
        (
            {"a.so": elf(data=b"\0libcuda.so.1\0"), "b.so": elf(data=b"\0libamdhip64.so.7\0")}, [],
            {"cc=8.0 driver=580.95": "jit", "cc=8.0 driver=535.1": "unknown", "gfx=gfx90a": "jit",
             "cc=3.7": "unknown", "gpu=none": "unknown"},
        ),
        (
            {"_c.so": module(), "libavcodec.so.61": elf(data=b"\0libcuda.so.1\0")}, [],
            {"cc=3.7": "yes", "gfx=gfx90a": "yes", "gpu=none": "yes"},
        ),
        ({}, ["triton"], {"cc=8.0": "jit", "gfx=gfx90a": "jit", "gpu=none": "unknown"}),
        ({}, ["cupy-cuda13x"], {"cc=8.0": "jit", "driver=570.30": "no", "cc=7.0": "no"}),
    ],
    ids=["nvrtc", "sources", "hiprtc", "opens the driver", "ffmpeg", "triton", "cupy"],
)  # fmt: skip
def test_wheels_without_kernels(server, members, requires, verdicts):
    assert_verdicts(server, server.publish(wheel_of(members, requires=requires)), verdicts)


def test_a_module_that_links_hip_needs_a_gpu_whatever_the_largest_library_is(server):
    members = {
        "_c.so": module(needs=["libamdhip64.so.7"]),
        "libplain.so": elf(data=hip_bundle("gfx90a") + bytes(9000)),
    }
    assert_verdicts(server, server.publish(wheel_of(members)), {"gpu=none": "no"})


@pytest.mark.parametrize(
    ("version", "near"), [("0.49.0", "no"), ("0.51.0", "yes"), ("9", "unknown")]
)
def test_a_row_on_a_loader_has_a_last_version(server, version, near):
    members = {
        f"libbitsandbytes_cuda{digits}.so": elf(data=fatbin("8.0")) for digits in (126, 128, 130)
    }
    dist = server.publish(wheel_of(members, "bitsandbytes", version, ["torch"]))
    assert_verdicts(server, dist, {
        "cc=8.0 torch=2.8.0+cu128": "yes", "cc=8.0 torch=2.8.0+cu129": near,
        "cc=8.0 torch=2.7.1+cu118": "no",
    })  # fmt: skip


@pytest.mark.parametrize(("cuda", "verdict"), [("12.9", "no"), ("13.0", "no"), ("13.2", "yes")])
def test_orin_runs_the_code_of_desktop_gpus_from_cuda_13_2(server, cuda, verdict):
    dist = server.publish(make_wheel(), cuda=cuda, cc="8.0,9.0")
    assert_verdicts(server, dist, {"cc=8.7": verdict})


def test_a_cuda_past_the_table_needs_at_least_the_last_driver(server):
    future = server.publish(make_wheel(mark="future"), cuda="19.0", cc="9.0")
    assert_verdicts(server, future, {
        "cc=9.0 driver=570.86": "no", "cc=9.0 driver=999.1": "unknown",
        "cc=9.0 driver=999.1 driver_cuda=19.0": "yes",
    })  # fmt: skip
    known = server.publish(make_wheel(mark="known"), cuda="13.0", cc="9.0")
    assert server.listed("demo", "/cc=9.0/driver=999.1") == [known.sha256]


def test_nothing_is_guessed_of_a_gpu_or_cuda_past_the_tables(server):
    family = server.publish(make_wheel(), cc="sm_120f")
    assert_verdicts(server, family, {"cc=12.7": "unknown", "cc=19.0": "no"})
    for project in ("demo-cu13", "nvidia-cuda-runtime-cu13"):
        dist = server.publish(wheel_of({"_c.so": module()}, project))
        assert judged(server, dist, "cc=19.0")["reason_kinds"] == ["newer-than-known"]
    future = server.publish(wheel_of({"_c.so": module()}, "demo-cu19"))
    assert_verdicts(server, future, {"cc=7.5": "unknown"})
