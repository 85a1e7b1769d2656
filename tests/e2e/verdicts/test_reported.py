# ruff: noqa: E501 (lines of output are quoted whole)
"""Names, pastes and errors in the forms that people have reported."""

import csv

import pytest

from tests.support.binaries import members_of
from tests.support.failures import diagnose
from tests.support.server import ROOT
from tests.support.verdicts import assert_verdicts, facts, match, module, understood, wheel_of
from tests.support.wheels import Dist, make_wheel, zip_bytes

REPORTED = ROOT / "tests/data/reported"


def rows(name):
    with (REPORTED / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def stand_in(row):
    name, version, *tags = row["filename"].removesuffix(".whl").split("-")
    folder = row.get("dist_info_if_different") or f"{name}-{version}.dist-info"
    version = folder.removesuffix(".dist-info").rpartition("-")[2]
    members = members_of(make_wheel(name, version, "-".join(tags[:3])))
    moved = {
        path.replace(f"{name}-{version}.dist-info", folder): data for path, data in members.items()
    }
    return Dist(row["filename"], zip_bytes(moved))


def stated(build):
    words = {f"label.{key}={value}" for key, value in build["labels"].items()}
    return words | {f"{key}={build[key]}" for key in ("accelerator", "cuda") if build[key]}


# For each row of names.tsv: all that its name gives, or else the words of its refusal.
NAMES = [
    {"cuda=12.8", "label.torch=2.10"},
    {"cuda=13.0", "label.torch=2.10"},
    {"cuda=12.4", "label.torch=2.4.0"},
    {"cuda=12.8", "label.torch=2.10.0", "label.cxx11abi=true"},
    {"cuda=12.8", "label.torch=2.9.0+"},
    {"cuda=12.8", "label.torch=2.9.0", "label.cxx11abi=true"},
    {"cuda=12", "label.cxx11abi=true", "label.ngc=25.06"},
    {"accelerator=rocm"},
    {"accelerator=rocm", "label.rocm=7.2.2"},
    {"accelerator=none", "label.torch=2.6.0+cu124"},
    {"accelerator=none", "label.local=17622132"},
    "rename it to llama_cpp_python-0.3.9-cp312-cp312-win_amd64.whl",
    "the folder 'dpvo-cuda-0.0.0+cu128torch2.8.dist-info'",
]


def test_every_name_gives_its_facts(server):
    published = []
    for row, right in zip(rows("names.tsv"), NAMES, strict=True):
        published.append(stand_in(row))
        response = server.post(
            published[-1], dict([row["declared"].split("=")] if row["declared"] else [])
        )
        if isinstance(right, str):
            assert response.status_code == 400 and right in response.text
        else:
            assert stated(facts(server, published[-1])) - {"accelerator=cuda"} == right
    later, container, declared, jetson = (published[index] for index in (4, 6, 9, 10))
    for key in ("torch", "label.torch"):
        assert_verdicts(
            server, later, {f"{key}=2.8": "no", f"{key}=2.9.0": "yes", f"{key}=2.11.0": "yes"}
        )
        assert_verdicts(
            server, declared, {f"{key}={v}": "yes" for v in ("2.6", "2.6.0", "2.6.0+cu124")}
        )
        assert_verdicts(server, declared, {f"{key}=2.6.0+cu118": "no", f"{key}=2.7": "no"})
    assert_verdicts(server, container, {"torch=2.8.0a0+5228986c39.nv25.6": "unknown"})
    assert (
        facts(server, jetson)["filename"]
        == "torch-2.5.0a0+872d972e41.nv24.8-cp310-cp310-linux_aarch64.whl"
    )


@pytest.mark.parametrize(
    ("local", "torch"),
    [("cu118torch210", "2.1.0"), ("torch210cu121", "2.1.0"), ("torch210cu128", "2.10"), ("torch210", None), ("torch1131cu117", "1.13.1"), ("pt113cu117", "1.13"), ("torch171", "1.7.1"), ("torch28", "2.8")],
)  # fmt: skip
def test_packed_digits_of_torch(server, local, torch):
    assert (
        facts(server, server.publish(make_wheel(version=f"1+{local}")))["labels"].get("torch")
        == torch
    )


def test_every_gpu_name_is_known(server):
    for row in rows("gpu-names.tsv"):
        for text in (row["name"], f"gpu={row['name']}", f"GPU 0: {row['name']} (UUID: GPU-0)"):
            assert match(server, text)["machine"]["cc"] == [row["compute_capability"]], text


ON_LINUX = "platform=linux arch=x86_64"
PASTES = {
    "collect-env.txt": f"cc=8.9 driver=551.88 toolkit=12.4 python=3.12 glibc=2.35 torch=2.4.0+cu121 {ON_LINUX}",
    "collect-env-two-gpus.txt": f"cc=8.6 driver=535.183.01 toolkit=12.6 python=3.10 glibc=2.31 torch=2.4.0+cu121 {ON_LINUX}",
    "vllm-collect-env.txt": f"cc=8.9 driver=581.29 toolkit=12.0 python=3.12 glibc=2.39 torch=2.8.0+cu128 {ON_LINUX}",
    "torch-collect-env.txt": f"cc=9.0 driver=580.178.04 toolkit=13.0 cudnn=9.14 python=3.12 glibc=2.39 simd=avx512 torch=2.11.0+cu130 {ON_LINUX}",
    "comfyui.txt": "cc=8.9 python=3.12 platform=windows torch=2.8.0+cu129",
    "comfyui-amd.txt": "gfx=gfx1150 python=3.12 platform=windows torch=2.8.0a0",
    "pip-list.txt": "torch=2.5.0.dev20240720+cu124",
    "pip-freeze.txt": "torch=2.6.0+cu124",
    "rocminfo.txt": "gfx=gfx1100",
    "rocm-smi.txt": "gfx=gfx90a",
    "amd-smi.txt": "gfx=gfx950",
    "sglang.txt": "cc=9.0 driver=570.133.20 toolkit=12.8 python=3.11 torch=2.8.0+cu128",
    "unsloth.txt": "cc=8.9 platform=linux torch=2.7.0+cu126",
    "jetson.txt": "cc=8.7 toolkit=12.6 cudnn=9.3 platform=linux arch=aarch64",
    "typed.txt": "gfx=gfx1100 platform=windows python=3.11",
    "sycl-ls.txt": "gpu=intel-arc-a770-graphics",
}
OF_THE_SAME_KINDS = {
    "torch==2.6.0\nnvidia-cuda-runtime-cu12==12.4.127": "torch=2.6.0+cu124",
    "pytorch   2.4.0   py3.10_cuda12.1_cudnn9_0   pytorch\nnumpy=1.26.4=py310": "torch=2.4.0+cu121",
    "einops @ file:///e.whl\ntorch @ file:///w/torch-2.7.1%2Bcu128-cp312-cp312-win_amd64.whl": "torch=2.7.1+cu128",
    "PyTorch version: 2.5.1\nCUDA used to build PyTorch: None\nROCM used to build PyTorch: N/A": "torch=2.5.1+cpu",
    "- PyTorch version (GPU?): 2.4.0+cu121 (True)\n- Platform: Windows-10-10.0.19045-SP0\n- GPU type: NVIDIA A10G": "torch=2.4.0+cu121 platform=windows cc=8.6",
    "- **PyTorch Version:** 2.5.1+cu124\n- **Name:** cuda:0 NVIDIA GeForce RTX 3060 : cudaMallocAsync": "torch=2.5.1+cu124 cc=8.6",
    "GPU 0: NVIDIA GeForce RTX 3090": "cc=8.6",
    "CUDA runtime version: 12.4.1\nGPU models and configuration: AMD Instinct MI250X (gfx90a:sramecc+:xnack-)": "gfx=gfx90a:sramecc+:xnack-",
    "gfx000\ngfx1036\ngfx1100": "gfx=gfx1100",
    "GPU[0]\t\t: GFX Version: \t\tgfx11000": "gfx=gfx1100",
    "  Name: gfx1103\nNVIDIA GeForce RTX 4060 Laptop GPU": "cc=8.9",
    "Python version: 3.13.0 experimental free-threading build": "python=3.13t",
}  # fmt: skip


@pytest.mark.parametrize("ending", ["\n", "  \r\n"], ids=["clean", "windows"])
def test_every_paste_gives_its_machine(server, ending):
    texts = {path.read_text(): PASTES[path.name] for path in (REPORTED / "pastes").iterdir()}
    for text, right in {**texts, **OF_THE_SAME_KINDS}.items():
        answer = match(server, text.replace("\n", ending))
        assert (understood(answer), answer["questions"]) == (set(right.split()), []), text


def test_a_name_that_may_be_cut_is_still_asked_about(server):
    assert "cut short" in match(server, "GPU 0: NVIDIA A10")["questions"][0]
    assert (
        "Which GPU" in match(server, "Device: cuda:0 AMD Radeon Graphics : native")["questions"][0]
    )


# Its kind, and words of its cause.
ERRORS = {
    "capability-warning.txt": ("gpu", "compute capability is 7.0"),
    "bitsandbytes.txt": ("library", "no library for torch's CUDA, 12.9"),
    "harmless.txt": ("harmless", "8.6, and that runs on 8.9"),
    "jax.txt": ("library", "JAX cannot load cuSOLVER"),
    "nvcc.txt": ("torch", "nvcc 13.0, but torch is for CUDA 12.4"),
    "onnxruntime.txt": ("library", "CUDA 13 or cuDNN 9"),
    "cpu-torch.txt": ("torch", "A CPU build of torch"),
    "dll-load-failed.txt": ("torch", "flash_attn_2_cuda: it was built for another torch or CUDA"),
    "glibcxx.txt": ("glibcxx", "lacks GLIBCXX_3.4.30"),
    "hip-device-function.txt": ("gpu", "no code for the gfx target"),
    "nvjitlink.txt": ("library", "nvJitLink older than 12.4"),
    "ptx-toolchain.txt": ("driver", "older than the build's PTX"),
    "torchvision-cuda.txt": (
        "torch",
        "torchvision was built for CUDA 11.8, but torch for CUDA 12.1",
    ),
    "torchvision-nms.txt": ("torch", "torchvision is not the one for this torch"),
    "uv-version-mismatch.txt": ("renamed", "metadata disagree"),
    "winerror-126.txt": ("library", "that fbgemm.dll needs is missing"),
    "xformers.txt": ("torch", "built for torch 2.2.0+cu121, but 2.2.0+cpu is installed"),
}
OTHER_WORDINGS = {
    "ImportError: DLL load failed while importing _C: 找不到指定的程序。": ERRORS["dll-load-failed.txt"][:1] + ("_C",),
    'OSError: [WinError 126] Das angegebene Modul wurde nicht gefunden. Error loading "C:\\t\\shm.dll" or one of its dependencies.': ("library", "shm.dll"),
    "PyTorch and TorchAudio were compiled with different CUDA versions. PyTorch has CUDA version 12.8 whereas TorchAudio has CUDA version 12.6.": ("torch", "torchaudio was built for CUDA 12.6, but torch for CUDA 12.8"),
    "libstdc++.so.6: version `CXXABI_1.3.15' not found": ("glibcxx", "libstdc++"),
    "Found GPU0 Tesla K40m which is of cuda capability 3.5.": ("gpu", "3.5"),
    "HIP error: no kernel image is available for execution on the device": ("gpu", "gfx"),
    "CUDA error: invalid device function": ("gpu", "no code for this GPU"),
}  # fmt: skip


def error(name):
    return (REPORTED / "errors" / name).read_text()


def test_every_error_has_its_cause(server):
    texts = {path.read_text(): ERRORS[path.name] for path in (REPORTED / "errors").iterdir()}
    for text, (kind, words) in {**texts, **OTHER_WORDINGS}.items():
        [finding] = diagnose(server, text)
        assert finding["kind"] == kind and words in finding["cause"], finding


@pytest.mark.parametrize(
    ("name", "beside", "project", "broken", "curing"),
    [
        ("capability-warning.txt", "", "torch", {"cc": "7.5"}, {"cc": "7.0"}),
        ("cpu-torch.txt", "", "torch", {}, {"cuda": "12.4"}),
        ("dll-load-failed.txt", "torch==2.6.0+cu124", "flash-attn", {"label_torch": "2.5"}, {"label_torch": "2.6"}),
        ("hip-device-function.txt", "Name: gfx1151", "torch", {"gfx": "gfx1100"}, {"gfx": "gfx1151"}),
        ("ptx-toolchain.txt", "cc=8.9 driver=535.1", "demo", {"cuda": "12.8", "cc": "compute_70"}, {"cuda": "12.8", "cc": "8.6"}),
        ("torchvision-cuda.txt", "", "torchvision", {"cuda": "11.8"}, {"cuda": "12.1"}),
        ("torchvision-nms.txt", "torch 2.6.0+cu124", "torchvision", {"label_torch": "2.5.1"}, {"label_torch": "2.6.0"}),
        ("xformers.txt", "", "torch", {}, {"cuda": "12.1"}),
    ],
)  # fmt: skip
def test_a_diagnosis_names_the_build_that_cures(server, name, beside, project, broken, curing):
    server.publish(make_wheel(project, "2.2.0+a"), **broken)
    good = server.publish(make_wheel(project, "2.2.0"), **curing)
    [finding] = diagnose(server, f"{error(name)}\n{beside}")
    assert [build["sha256"] for build in finding["builds"]] == [good.sha256]


def test_a_build_for_an_older_libstdcxx_cures_its_error(server):
    _, good = (
        server.publish(
            wheel_of({"_c.so": module(glibcxx=["3.4", floor])}, "storage-offload", floor)
        )
        for floor in ("3.4.30", "3.4.21")
    )
    [finding] = diagnose(server, error("glibcxx.txt"))
    assert [(build["sha256"], build["glibcxx"]) for build in finding["builds"]] == [
        (good.sha256, "3.4.21")
    ]
