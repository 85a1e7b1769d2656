"""Parts that do not speak for a wheel: copies for other torches, helper kernels, and its name."""

import pytest

from tests.support.binaries import STATIC_RUNTIME, elf, fatbin, hip_bundle
from tests.support.verdicts import (
    NEW_ABI,
    OLD_ABI,
    assert_verdicts,
    described,
    module,
    torch_module,
    wheel_of,
)

INVENTED = "_ZN3c108inventedEv"


def library(*imports, needs=(), data=b""):
    return elf(needs=["libc10.so", *needs], imports=imports, data=data)


@pytest.mark.parametrize(
    "folder", ["torch-2.{}", "torch_2_{}", "torch2{}", "pytorch-2.{}", "pt2{}"]
)
def test_a_folder_for_each_torch(server, folder):
    members = {
        f"{folder.format(6)}/lib/liba.so": library(OLD_ABI),
        f"{folder.format(8)}/lib/liba.so": library(NEW_ABI),
        f"{folder.format(10)}/lib/liba.so": library(NEW_ABI, INVENTED),
        f"{folder.format(10)}/lib/libb.so": library(NEW_ABI),
    }
    assert_verdicts(server, server.publish(wheel_of(members)), {
        "torch=2.6.0+cu124": "yes", "torch=2.6.0+cu126": "no", "torch=2.8.0": "yes",
        "torch=2.9.1": "unknown", "torch=2.10.0": "no",
    })  # fmt: skip


def test_a_hash_in_a_name_is_no_release(server):
    members = {
        "liba_torch-27ab01cd.so": library(NEW_ABI, INVENTED),
        "libb_torch-28ab01cd.so": library(NEW_ABI),
    }
    assert_verdicts(server, server.publish(wheel_of(members)), {"torch=2.8.0": "no"})


@pytest.mark.parametrize(
    ("runtime", "size", "on_nvidia", "on_amd"),
    [(b"", 900_000, "jit", "jit"), (STATIC_RUNTIME, 900_000, "no", "no"), (b"", 0, "no", "no")],
    ids=["helpers", "with a runtime", "a fair part"],
)
def test_helper_kernels_do_not_speak_for_a_compiler(server, runtime, size, on_nvidia, on_amd):
    code = fatbin("11.0", cuda="13.1") + hip_bundle("gfx942") + bytes(size)
    members = {
        "_c.so": module(b"\0libcuda.so\0libamdhip64.so\0" + runtime + code),
        "libdevice.10.bc": b"",
        "ocml.bc": b"",
    }
    dist = server.publish(wheel_of(members))
    assert_verdicts(server, dist, {"cc=8.9 driver=570.133": on_nvidia, "gfx=gfx90a": on_amd})


@pytest.mark.parametrize(("text", "verdict"), [("Also for the CPU", "unknown"), ("Fast", "no")])
def test_an_extension_that_is_named_for_cuda(server, text, verdict):
    dist = server.publish(described({"_c.so": torch_module(NEW_ABI)}, text, name="demo-cu12"))
    assert_verdicts(server, dist, {"gpu=none": verdict})


@pytest.mark.parametrize(
    ("needs", "verdict"),
    [(["libgomp.so.1"], "yes"), ([], "unknown"), (["libgomp.so.1", "libc10_cuda.so"], "unknown")],
)
def test_an_extension_that_computes_with_openmp(server, needs, verdict):
    members = {
        "liba.so": library(NEW_ABI, needs=needs, data=bytes(9000)),
        "libstream.so": library(NEW_ABI, needs=["libnvrtc.so.12", "libc10_cuda.so"]),
    }
    assert_verdicts(server, server.publish(wheel_of(members)), {"gpu=none": verdict})


@pytest.mark.parametrize(
    ("summary", "text", "verdict"),
    [("Models", "On a CPU", "yes"), ("Kernels", "On a CPU", "unknown"), ("Models", "", "unknown")],
)
def test_a_program_that_requires_torch_and_does_not_link_it(server, summary, text, verdict):
    members = {"_c.so": module(STATIC_RUNTIME + fatbin("8.0"))}
    dist = server.publish(described(members, text, summary, requires=["torch"]))
    assert_verdicts(server, dist, {"gpu=none": verdict})


def test_a_front_end_that_opens_one_of_several_runtimes(server):
    members = {"_c.so": module(b"\0libcudart.so.13\0libcudart.so.12\0libcuda.so.1\0")}
    dist = described(members, summary="For GPUs", name="nvidia-front", requires=["nvidia-dsl"])
    assert_verdicts(server, server.publish(dist), {
        "cc=8.0 driver=535.183": "jit", "cc=8.0 driver=470.256": "no", "cc=3.7": "no",
        "gpu=none": "no",
    })  # fmt: skip
