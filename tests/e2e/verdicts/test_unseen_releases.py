"""A torch, a CUDA and a GPU that no table has are learnt from their wheels."""

import pytest

from tests.support.binaries import elf, fatbin
from tests.support.stacks import chosen, stack, torch_files
from tests.support.verdicts import (
    LINUX,
    NEW_ABI,
    assert_verdicts,
    judged,
    torch_module,
    wheel_of,
)
from tests.support.wheels import make_wheel

SYSTEM = "platform=linux arch=x86_64 python=3.12"
NEW_GPU = f"cc=17.0 driver=900.10 cuda=19.0 {SYSTEM}"
OLD_GPU = f"gpu=gtx-1080 driver=570.86 {SYSTEM}"
OLD_DRIVER = f"gpu=h100 driver=570.86 {SYSTEM}"


def torch(version, cuda, *targets):
    library = elf(
        "libtorch_cuda.so",
        [f"libcudart.so.{cuda[:2]}"],
        data=fatbin(*targets, cuda=cuda),
        imports=[NEW_ABI],
    )
    files = {**torch_files(version, cuda), "torch/lib/libtorch_cuda.so": library}
    headers = [f"Requires-Dist: cuda-toolkit[cudart]=={cuda}.0"]
    return make_wheel("torch", version, LINUX, files=files, headers=headers)


def vision(version, pin, cuda, *targets):
    module = torch_module(NEW_ABI, cuda=int(cuda[:2]), code=fatbin(*targets, cuda=cuda))
    return wheel_of({"_c.so": module}, "vision", version, [f"torch=={pin}"])


@pytest.fixture
def newest(server):
    server.publish(torch("2.7.1", "12.6", "6.0", "9.0"))
    server.publish(vision("1", "2.7.1", "12.6", "6.0", "9.0"))
    return [
        server.publish(torch("2.99.4", "19.0", "9.0", "17.0")),
        server.publish(vision("2", "2.99.4", "19.0", "9.0", "17.0")),
    ]


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        (NEW_GPU, {"torch": "2.99.4", "vision": "2"}),
        (OLD_GPU, {"torch": "2.7.1", "vision": "1"}),
        (OLD_DRIVER, {"torch": "2.7.1", "vision": "1"}),
    ],
)
def test_each_machine_gets_its_stack(server, newest, machine, expected):
    assert chosen(stack(server, machine, "vision")) == expected


def test_none_of_them_is_a_wrong_fit(server, newest):
    for dist in newest:
        assert_verdicts(server, dist, {
            "cc=17.0": "yes",
            "cc=18.0": "no",
            OLD_GPU: "no",
            OLD_DRIVER: "no",
            "cc=17.0 driver=900.10": "unknown",
        })  # fmt: skip
        assert (
            server.listed(dist.filename.split("-")[0], "/gpu=h100/driver=900.10/fit=yes").count(
                dist.sha256
            )
            == 0
        )


def test_a_late_patch_is_within_its_minor(server, newest):
    assert_verdicts(server, newest[1], {
        "torch=2.99": "yes",
        "torch=2.99.4+cu190 cc=17.0": "yes",
        "torch=2.99.3": "no",
        "torch=2.98": "no",
        "torch=2.99.4+cu130": "no",
    })  # fmt: skip
    answer = stack(server, f"torch=2.99+cu190 {NEW_GPU}", "vision", "torch==2.99.4")
    assert chosen(answer) == {"vision": "2"} and answer["keeps_torch"]


def test_a_torch_that_was_never_seen_vouches_for_no_gpu(server):
    dist = server.publish(vision("2", "2.99.4", "12.6", "6.0", "9.0"))
    for selectors in ("cc=6.1", "cc=6.1 torch=2.99.4+cu126"):
        assert judged(server, dist, selectors)["verdict"] == "unknown", selectors
    answer = stack(server, OLD_GPU, "vision")
    assert [member["verdict"] for member in answer["builds"]] == ["unknown"]
