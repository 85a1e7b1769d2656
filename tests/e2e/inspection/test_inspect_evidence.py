"""GPU code, build files and requirements, and which of them prevails."""

import pytest

from tests.support.binaries import LTO, SASS, elf, fatbin, fatbin_entry, fatbin_of, link_stub
from tests.support.inspection import CHUNK, LINUX, MACOS, WINDOWS, inspect_files

TORCH_FLAGS = "torch/include/ATen/cuda/CUDAConfig.h"
BUILD_INFO = "tensorflow/python/platform/build_info.py"
CUDA_CONFIG = "tensorflow/include/third_party/gpus/cuda/cuda_config.h"


def targets(build):
    return build["sass"], build["ptx"]


def versions(build):
    return build["accelerator"], build["cuda"], build["cudnn"]


def test_targets_keep_their_kind_and_suffix():
    code = fatbin("12.0", "9.0a", "10.0f", "compute_90a", "compute_120", ptx="8.7")
    build = inspect_files({"demo/a.so": elf(data=code)})
    assert targets(build) == (["9.0a", "10.0f", "12.0"], ["9.0a", "12.0"])
    assert versions(build) == ("cuda", None, None)
    assert "PTX of CUDA 12.8 or later" in build["sources"]["ptx"]


def test_containers_are_found_across_the_ends_of_chunks():
    code = fatbin("5.2", "compute_61")
    members = {f"demo/{cut}.bin": bytes(CHUNK - cut) + code for cut in range(len(code) + 1)}
    build = inspect_files(members)
    assert targets(build) == (["5.2"], ["6.1"])
    assert build["sources"]["sass"].startswith(f"{len(members)} fatbins")


def test_targets_of_most_containers_are_shown():
    code = fatbin("7.5", "8.0") * 2 + fatbin("7.5", "8.9")
    assert targets(inspect_files({"demo/a.bin": code})) == (["7.5", "8.0"], [])
    scattered = fatbin("7.5") + fatbin("8.0")
    assert targets(inspect_files({"demo/a.bin": scattered})) == (["7.5", "8.0"], [])


def test_the_stub_that_nvcc_links_in_is_not_counted():
    build = inspect_files({"demo/a.bin": link_stub(75) + fatbin("7.5", "compute_75")})
    assert targets(build) == (["7.5"], ["7.5"])


def test_kernels_for_particular_gpus_are_not_counted_against_configured_ones():
    files = {
        "demo/a.bin": fatbin("7.5", "9.0") * 2 + fatbin("9.0a"),
        TORCH_FLAGS: b'#define NVCC_FLAGS_EXTRA "-gencode;arch=compute_75,code=sm_75"\n',
    }
    assert inspect_files(files)["sources"]["sass"].startswith("2 of 3 fatbins")


def test_nvidias_libraries_count_only_where_nothing_else_has_kernels():
    vendor = {"demo/libcublas.so.12": elf("libcublas.so.12", data=fatbin("5.0", "9.0") * 3)}
    assert inspect_files(vendor)["sass"] == ["5.0", "9.0"]
    assert inspect_files({**vendor, "demo/a.so": elf(data=fatbin("8.6"))})["sass"] == ["8.6"]


def test_stray_magics_and_containers_without_targets_are_no_sign():
    nested = fatbin_of(fatbin_entry(LTO, 75, payload=fatbin("8.0")))
    data = fatbin_of(bytes(99))[:16] + b"text" * 40 + fatbin_of(b"") + nested + fatbin("5.2")[:6]
    build = inspect_files({"demo/a.bin": data})
    assert (build["accelerator"], build["warnings"]) == ("none", [])


@pytest.mark.parametrize(
    "broken",
    [fatbin("8.0")[:-1], fatbin_of(fatbin_entry(SASS, 80) + bytes(64)), fatbin("1000")],
    ids=["cut", "not filled", "no such GPU"],
)
def test_a_malformed_container_is_a_warning(broken):
    build = inspect_files({"demo/a.bin": fatbin("5.2") + broken})
    assert build["sass"] == ["5.2"]
    assert "demo/a.bin is read only in part" in build["warnings"][0]


BUILD_FILES = [
    (
        "tensorflow_core/python/platform/build_info.py",
        "is_cuda_build = True\ncuda_version_number = '10.0'\ncudnn_version_number = '7'\n",
        ("cuda", "10.0", "7", None, None),
    ),
    (BUILD_INFO, "is_cuda_build = True\n", ("cuda", None, None, None, None)),
    (BUILD_INFO, "is_cuda_build = False\n", ("none", None, None, None, None)),
    (
        BUILD_INFO,
        "build_info = OrderedDict([('cuda_compute_capabilities', ['sm_35', 'compute_80']), "
        "('cuda_version', '64_112'), ('cudnn_version', '64_8'), ('is_cuda_build', True)])",
        ("cuda", "11.2", "8", ["3.5", "8.0"], ["8.0"]),
    ),
    (BUILD_INFO, "build_info = {'is_rocm_build': True}", ("rocm", None, None, None, None)),
    (
        CUDA_CONFIG,
        '#define TF_CUDA_CAPABILITIES CudaVersion("3.0"),CudaVersion("5.2")\n'
        '#define TF_CUDA_VERSION "9.1"\n#define TF_CUDNN_VERSION "7"\n',
        ("cuda", "9.1", "7", ["3.0", "5.2"], None),
    ),
    (
        CUDA_CONFIG,
        '#define TF_CUDA_CAPABILITIES CudaVersion("3.5")\n#define TF_CUDA_VERSION ""\n',
        ("none", None, None, None, None),
    ),
    ("torch/version.py", "cuda = '9.2'\nhip = None\n", ("cuda", "9.2", None, None, None)),
    (
        "torch/version.py",
        "__all__ = ['cuda', 'hip', 'xpu']\ncuda: Optional[str] = '12.6'\nhip = None\n",
        ("cuda", "12.6", None, None, None),
    ),
    ("torch/version.py", "cuda = None\nhip = '6.2.4'\n", ("rocm", None, None, None, None)),
    ("mytorch/version.py", "cuda = '9.2'\n", ("none", None, None, None, None)),
    (
        "torch/include/caffe2/core/macros.h",
        '  {"CUDA_VERSION", "13.0"}, \\\n  {"CUDNN_VERSION", "9.19.0"}, \\\n',
        ("cuda", "13.0", "9.19", None, None),
    ),
    (
        "cupy/.data/_wheel.json",
        '{"cuda": "12.x", "cudnn": {"version": "8.8.1"}}',
        ("cuda", "12", "8.8", None, None),
    ),
]


@pytest.mark.parametrize(("path", "text", "facts"), BUILD_FILES, ids=range(len(BUILD_FILES)))
def test_build_files(path, text, facts):
    build = inspect_files({path: text.encode()})
    assert (*versions(build), *targets(build)) == facts
    assert build["warnings"] == []


ON_LINUX = 'platform_system == "Linux" and platform_machine == "x86_64"'
PINS = [
    f"nvidia-cuda-runtime-cu12==12.4.127; {ON_LINUX}",
    f"nvidia-cudnn-cu12 (==9.1.0.70) ; {ON_LINUX}",
]


@pytest.mark.parametrize(
    ("requirements", "tag", "facts", "brings"),
    [
        (PINS, LINUX, ("cuda", "12.4", "9.1"), ["cuda", "cudnn"]),
        (PINS, WINDOWS, ("none", None, None), []),
        (PINS, "linux_aarch64", ("none", None, None), []),
        (["cuda-toolkit[cudart]==13.0.2"], LINUX, ("cuda", "13.0", None), ["cuda"]),
        (["nvidia-cuda-runtime-cu12>=12.1.105"], LINUX, ("cuda", "12", None), ["cuda"]),
        (["nvidia-cufft-cu11==10.9.0.58"], LINUX, ("cuda", "11", None), []),
        (["nvidia-cudnn-cu12==8.9.4; extra == 'gpu'"], LINUX, ("none", None, None), []),
        (["nvidia-ml-py"], LINUX, ("none", None, None), []),
        (["nvidia-nccl-cu12; sys_platform != 'darwin'"], MACOS, ("none", None, None), []),
        (
            ["nvidia-nccl-cu12; (os_name == 'nt' or 'lin' in sys_platform) and python_version>'3'"],
            LINUX,
            ("cuda", "12", None),
            [],
        ),
    ],
)
def test_requirements_count_where_their_markers_hold(requirements, tag, facts, brings):
    build = inspect_files({}, tag, headers=[f"Requires-Dist: {line}" for line in requirements])
    assert (versions(build), build["brings"]) == (facts, brings)


def test_weaker_evidence_adds_digits():
    files = {
        "demo/a.so": elf(needs=["libcudart.so.12", "libcudnn.so.8"]),
        "torch/version.py": b"cuda = '12.2'\n",
    }
    build = inspect_files(files, headers=["Requires-Dist: nvidia-cudnn-cu12==8.9.4; extra == 'x'"])
    assert (versions(build), build["brings"]) == (("cuda", "12.2", "8.9"), [])
    assert (build["sources"]["cuda"], build["warnings"]) == ("torch/version.py", [])


def test_weaker_evidence_that_contradicts_is_a_warning():
    build = inspect_files({"demo/a.so": elf(needs=["libcudart.so.9.2"])}, version="1.0+cu90")
    (warning,) = build["warnings"]
    assert build["cuda"] == "9.2"
    assert "9.2 (libcudart.so.9.2" in warning and "9.0 (local version +cu90)" in warning


def test_imports_are_the_top_names_that_hold_modules():
    paths = ["top.py", "fast.abi3.so", "space/pkg/a.py", "demo-1.0.data/purelib/moved/a.py"]
    paths += ["demo.libs/libz.so", "docs/a.txt", "demo-1.0.data/scripts/run.py", "a-b/c.py"]
    build = inspect_files(dict.fromkeys(paths, b""))
    assert build["imports"] == ["demo", "fast", "moved", "space", "top"]
