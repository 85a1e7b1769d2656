"""What is read from real wheels, against what their makers publish."""

import csv
import functools
import json
import re
import subprocess
import sys
import zipfile

import pytest

from tests.real.downloads import fetch
from tests.support.server import RELEASE, ROOT

# Runs a command, then prints the peak memory in KiB of its largest process. A parent this small
# keeps pytest's own peak out of the figure, which a child would inherit.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)

TENSORFLOW = [
    "tensorflow-gpu-1.1-macos",
    "tensorflow-gpu-1.4-linux",
    "tensorflow-gpu-1.8-linux",
    "tensorflow-gpu-1.12-windows",
    "tensorflow-gpu-1.15-linux",
    "tensorflow-gpu-2.6-windows",
    "tensorflow-2.15-linux",
]
# accelerator, cuda, cudnn, brings
OTHERS = {
    "torch-1.4-linux": ("cuda", "10.1", None, ["cuda"]),
    "torch-2.16-linux": ("cuda", "13.2", "9.28", ["cuda", "cudnn"]),
    "cupy-cuda101": ("cuda", "10.1", "8.0", []),
    "cupy-cuda12x-windows": ("cuda", "12.6", "8.8", []),
    "jax-cuda12-plugin": ("cuda", "12.8", None, []),
}
CPU_ONLY = [
    "numpy",
    "tensorflow-1.8-macos",
    "tensorflow-cpu-2.15-linux",
    "torch-2.5-macos",
    "torch-2.5-windows",
]


@functools.cache
def inspect(key):
    command = [sys.executable, "-S", "-c", MEASURE, RELEASE, "inspect", "--json", fetch(key)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), int(result.stderr.split()[-1]) / 1024


def member_text(key, suffix):
    with zipfile.ZipFile(fetch(key)) as wheel:
        return wheel.read(next(n for n in wheel.namelist() if n.endswith(suffix))).decode()


def capabilities(numbers):
    return [f"{number / 10:.1f}" for number in sorted({*map(int, numbers)})]


def agree(one, other):
    return all(a == b for a, b in zip(one.split("."), other.split("."), strict=False))


@pytest.mark.parametrize("key", [*TENSORFLOW, *OTHERS, *CPU_ONLY])
def test_a_real_wheel_is_read_whole_in_128_mib(key):
    build, peak = inspect(key)
    print(f"\n{key}: {build['size'] >> 20} MiB read in {peak:.0f} MiB")
    assert peak <= 128
    assert [text for text in build["warnings"] if not text.startswith("the tag ")] == []
    assert re.split("[-_]", build["project"])[0] in [n.split("_")[0] for n in build["imports"]]


@pytest.mark.parametrize("key", TENSORFLOW)
def test_tensorflow_agrees_with_its_table_of_tested_builds(key):
    build, _ = inspect(key)
    with (ROOT / "db/reference/tensorflow.tsv").open() as table:
        rows = {(row["version"], row["os"]): row for row in csv.DictReader(table, delimiter="\t")}
    row = rows[build["version"], key.rpartition("-")[2]]
    assert build["accelerator"] == "cuda" and build["sass"]
    assert "." in build["cuda"] and agree(build["cuda"], row["cuda"])
    assert agree(build["cudnn"], row["cudnn"])


@pytest.mark.parametrize("key", TENSORFLOW[2:])
def test_tensorflow_has_the_targets_that_it_was_configured_for(key):
    line = re.search(r"#define TF_CUDA_\w*CAPABILITIES (.*)", member_text(key, "/cuda_config.h"))
    assert inspect(key)[0]["sass"] == capabilities(re.findall(r"\d+", line[1].replace(".", "")))


@pytest.mark.parametrize("key", ["torch-1.4-linux", "torch-2.16-linux"])
def test_torch_agrees_with_its_own_architecture_list(key):
    """torch.cuda.get_arch_list() reports these flags."""
    flags = re.search(r"NVCC_FLAGS_EXTRA (.*)", member_text(key, "ATen/cuda/CUDAConfig.h"))[1]
    build, _ = inspect(key)
    assert build["sass"] == capabilities(re.findall(r"code=sm_(\d+)", flags))
    assert build["ptx"] == capabilities(re.findall(r"code=compute_(\d+)", flags))


@pytest.mark.parametrize("key", OTHERS)
def test_other_cuda_wheels(key):
    build, _ = inspect(key)
    assert (build["accelerator"], build["cuda"], build["cudnn"], build["brings"]) == OTHERS[key]
    assert build["sass"]


@pytest.mark.parametrize("key", CPU_ONLY)
def test_no_cpu_wheel_is_taken_for_cuda(key):
    build, _ = inspect(key)
    assert (build["accelerator"], build["cuda"], build["sass"]) == ("none", None, None)
