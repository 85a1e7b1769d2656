"""What the installer says of what it has installed, with stand-ins for the frameworks."""

import pytest

from tests.support.binaries import elf
from tests.support.command_line import User
from tests.support.stacks import NATIVE, torch
from tests.support.wheels import make_wheel

FOR_PASCAL = {"cuda": "12.4", "cc": "6.1"}
# Each finds a GPU unless NO_GPU is set.
PRELUDE = """
import os, sys, types
HAS_GPU = not os.environ.get("NO_GPU")
class Anything(object):
    def __init__(self, *_, **named): self.__dict__.update(named)
    def __getattr__(self, name): return self
    __call__ = __mul__ = __getitem__ = __enter__ = lambda self, *_, **__: self
    __exit__ = lambda *_: None
    __float__ = lambda self: 8.0
    __ne__ = lambda self, other: other != 8
"""
STAND_INS = {
    "jax": """
numpy = sys.modules["jax.numpy"] = Anything()
devices = lambda: [Anything(platform="gpu" if HAS_GPU else "cpu", device_kind="a stand-in")]
""",
    "tensorflow": """
test = Anything(gpu_device_name=lambda: "a stand-in" * HAS_GPU)
compat = Graph = device = reduce_sum = matmul = float32 = Anything()
""",
    "cupy": """
def ones(size):
    assert HAS_GPU, "cudaErrorNoDevice"
    return Anything()
cuda = Anything(runtime=Anything(getDeviceProperties=lambda _: {"name": b"a stand-in"}))
""",
    "onnxruntime": """
sys.modules["numpy"] = Anything()
ALL = ["CUDAExecutionProvider", "CPUExecutionProvider"]
get_available_providers = lambda: ALL[os.environ.get("NO_GPU") == "built":]
InferenceSession = lambda *_, **__: Anything(get_providers=lambda: ALL[not HAS_GPU:])
""",
}


@pytest.fixture
def user(program, server, tmp_path):
    user = User(program, tmp_path, "http://127.0.0.1:1/")
    user.env["WHEELYARD_URL"] = server.url
    return user


def framework(project, module, *requires):
    files = {f"{module}/__init__.py": (PRELUDE + STAND_INS[module]).encode()}
    headers = [f"Requires-Dist: {name}" for name in requires]
    return make_wheel(project, module=module, files=files, headers=headers)


@pytest.mark.parametrize(
    ("project", "module", "requires"),
    [
        ("jax", "jax", ["jax-cuda12-plugin"]),
        ("tensorflow-gpu", "tensorflow", []),
        ("cupy-cuda12x", "cupy", []),
        ("onnxruntime-gpu", "onnxruntime", []),
    ],
)
def test_a_fallback_to_the_cpu_is_a_failure(user, server, project, module, requires):
    server.publish(framework(project, module, *requires), **FOR_PASCAL)
    server.publish(make_wheel("jax-cuda12-plugin"), **FOR_PASCAL)
    failed = user.refusal(project, env={"NO_GPU": "1"})
    assert "a small operation on the GPU fails" in failed and "works" not in failed
    output = user.install(project)
    assert f"'import {module}' works" in output and f"through {module}" in output


@pytest.mark.parametrize("module", ["jax", "tensorflow", "onnxruntime"])
def test_a_cpu_build_beside_a_gpu_is_not_said_to_work(user, server, module):
    server.publish(framework(module, module))
    output = user.install(module, env={"NO_GPU": "built"})
    assert f"On the CPU only: this {module}" in output and "works" not in output


def publish_extension(server, files):
    """For a torch whose exports are not known, so that only loading tells."""
    server.publish(torch("2.99.0"), **FOR_PASCAL)
    files = {f"ext/{name}": data for name, data in files.items()}
    headers = ["Requires-Dist: torch==2.99.0"]
    server.publish(make_wheel("ext", "1", NATIVE, headers=headers, files=files), **FOR_PASCAL)


@pytest.mark.parametrize(
    ("broken", "named"),
    [
        ({"imports": ["_ZN3c104goneEv"]}, "_ZN3c104goneEv"),
        ({"needs": ["libcusolver.so.11"]}, "libcusolver.so.11"),
    ],
)
def test_a_compiled_module_that_the_import_leaves_out_is_loaded(user, server, broken, named):
    publish_extension(server, {"_other.so": elf("_other.so"), "_C.so": elf("_C.so", **broken)})
    failed = user.refusal("ext")
    assert named in failed and "compiled modules" in failed and "works" not in failed


def test_plug_ins_and_alternatives_are_no_failure(user, server):
    publish_extension(
        server,
        {
            "_C.so": elf("_C.so", needs=["libown.so"]),
            "lib/libown.so": elf("libown.so"),
            "libvideo.so": elf("libvideo.so", needs=["libabsent.so.1"]),
            "libops_torch26.so": elf("libops_torch26.so"),
            "libops_torch25.so": elf("libops_torch25.so", imports=["_ZN3c104goneEv"]),
        },
    )
    output = user.install("ext")
    notes = [line for line in output.splitlines() if "does not load" in line]
    assert "'import ext' works" in output and "through torch" in output
    assert len(notes) == 1 and "libabsent.so.1" in notes[0]
