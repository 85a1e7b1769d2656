"""On this machine's GPU, a wheel's kernel runs exactly when fit says that it will."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.installer import Installer
from tests.support.verdicts import facts, match
from tests.support.wheels import make_wheel

KERNEL = """
__global__ void answer(int *out) { *out = 42; }

extern "C" int run()
{
    int *cell, value = 0;
    cudaMalloc(&cell, sizeof value);
    answer<<<1, 1>>>(cell);
    cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}
"""
MODULE = b"import ctypes\nprint(ctypes.CDLL(__path__[0] + '/kernel.so').run())\n"
TARGETS = [
    "sm_75",
    "sm_80",
    "sm_89",
    "sm_90",
    "sm_90a",
    "sm_100",
    "sm_100f",
    "sm_120",
    "sm_80,sm_100",
    "sm_90a,sm_100a",
    "compute_75",
    "compute_90",
    "compute_90a",
    "compute_100",
    "sm_80,compute_80",
    "sm_86,compute_100",
    "sm_100,compute_75",
]


def build_wheel(folder, targets, *options):
    (folder / "kernel.cu").write_text(KERNEL)
    flags = [f"-gencode=arch=compute_{t.split('_')[1]},code={t}" for t in targets.split(",")]
    command = [
        "nvcc",
        "-shared",
        "-Xcompiler=-fPIC",
        *flags,
        *options,
        "kernel.cu",
        "-o",
        "kernel.so",
    ]
    subprocess.run(command, cwd=folder, check=True)
    files = {"demo/__init__.py": MODULE, "demo/kernel.so": (folder / "kernel.so").read_bytes()}
    return make_wheel(tag="py3-none-linux_x86_64", files=files)


@pytest.mark.parametrize("targets", TARGETS)
def test_fit_predicts_the_run(server, clients, targets):
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    gpu, driver = subprocess.check_output(query, text=True).strip().split(", ")
    dist = server.publish(build_wheel(clients.folder, targets))
    builds = server.get(
        "/api/v1/builds", params={"gpu": gpu, "driver": driver, "fit": "jit"}
    ).json()["builds"]

    # Installed by its file, so that a build that the view leaves out is tried too.
    subprocess.run(
        [sys.executable, "-m", "zipfile", "-e", dist.save(clients.folder), clients.folder],
        check=True,
    )
    ran = (
        subprocess.check_output([sys.executable, "-c", "import demo"], cwd=clients.folder)
        == b"42\n"
    )
    listed = server.listed("demo", f"/gpu={gpu}/driver={driver}") == [dist.sha256]
    print(f"\n{gpu}: {targets}: ran={ran}, listed={listed}")
    assert listed == bool(builds) == ran


def test_the_installer_picks_the_twin_whose_kernel_runs(server, clients):
    for targets in ("sm_75", "sm_80", "sm_90", "sm_100", "sm_120"):
        server.publish(build_wheel(clients.folder, targets))
    installer = Installer(server, clients)
    installer.env = {"PATH": os.environ["PATH"]}
    installer.make_environment(with_pip=True)
    print(installer.run("--yes", "demo"))
    assert subprocess.check_output([installer.python, "-c", "import demo"]) == b"42\n"


@pytest.mark.parametrize(
    "options", [[], ["-Xfatbin=-compress-all"], ["--compress-mode=speed"]], ids=str
)
def test_a_static_runtime_is_a_plain_yes_beside_any_toolkit(server, clients, options):
    twin = server.publish(build_wheel(clients.folder, "compute_80", *options))
    native = server.publish(build_wheel(clients.folder, "sm_90", *options))
    release = re.search(r"release (\d+\.\d+)", subprocess.check_output(["nvcc", "-V"], text=True))[
        1
    ]
    assert (facts(server, native)["cuda"], facts(server, native)["brings"]) == (release, ["cuda"])
    machine = subprocess.check_output(["nvidia-smi"], text=True) + "toolkit=11.8 cudnn=8.9"
    matches = match(server, machine, "demo")["matches"]
    assert [(entry["build"]["sha256"], entry["verdict"]) for entry in matches] == [
        (native.sha256, "yes"),
        (twin.sha256, "jit"),
    ]

    installer = Installer(server, clients)
    installer.env = {"PATH": os.environ["PATH"]}
    installer.make_environment(with_pip=True)
    assert native.sha256[:12] in installer.run("--yes", "demo")
    assert subprocess.check_output([installer.python, "-c", "import demo"]) == b"42\n"
