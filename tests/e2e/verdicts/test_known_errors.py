"""The table of known errors: each wording has its cause, and no cure has a placeholder."""

# ruff: noqa: E501 (error lines are quoted whole)
import csv
import re

from tests.support.failures import EXPLANATIONS, diagnose
from tests.support.server import ROOT
from tests.support.wheels import make_wheel

RANGE = "\nMinimum and Maximum cuda capability supported by this version of PyTorch is\n({}) - ({})"
FOUND = "Found GPU0 NVIDIA X which is of cuda capability {}.\n"
NO_IMAGE = "\nCUDA error: no kernel image is available for execution on the device"
PROCEDURE = "[WinError 127] The specified procedure could not be found"
# An error, and words of its only cause.
CAUSES = [
    (FOUND.format("12.1") + RANGE.format("8.0", "12.0"), "harmless"),
    (FOUND.format("12.0") + RANGE.format("5.0", "9.0"), "capability is 12.0"),
    (FOUND.format("6.1") + RANGE.format("7.0", "12.0"), "capability is 6.1"),
    (FOUND.format("8.7") + RANGE.format("5.0", "8.6"), "capability is 8.7"),
    (FOUND.format("12.1") + FOUND.format("6.1") + RANGE.format("8.0", "12.0"), "capability is 6.1"),
    (FOUND.format("12.1") + RANGE.format("8.0", "12.0") + NO_IMAGE, "no code"),
    (rf"Failed to load shared library 'C:\envs\pytorch\site-packages\a\b.dll': {PROCEDURE}", "of another version"),
    (rf'OSError: {PROCEDURE}. Error loading "C:\site-packages\torch\lib\cudnn_cnn64_9.dll" or one of its dependencies.', "of another version"),
    (f'File "C:\\site-packages\\torch\\_ops.py", line 1\nOSError: {PROCEDURE}', "another version of torch"),
    ("ImportError: DLL load failed while importing onnxruntime_pybind11_state", "a DLL that it needs"),
    ("ImportError: DLL load failed while importing _core: not found", "a DLL that it needs"),
    (r"Could not find module 'C:\e\llama_cpp\lib\llama.dll' (or one of its dependencies).", "that llama.dll needs"),
    ("CUDA backend failed to initialize: Unable to load cuDNN. Is it installed?", "cannot load cuDNN"),
    ("operation cusparseGetProperty(MAJOR_VERSION, &major) failed: The cuSPARSE library was not found.", "cannot load cuSPARSE"),
    ("Outdated cuBLAS installation found.\nVersion JAX was built against: 120801", "cuBLAS that JAX loads"),
    ("An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed. Falling back to cpu.", "JAX runs on the CPU"),
    ("No GPU/TPU found, falling back to CPU.", "JAX runs on the CPU"),
    ("Falling back to cpu.", "runs on the CPU"),
    (r'LoadLibrary failed with error 126 "" when trying to load "C:\e\onnxruntime_providers_cuda.dll"', "CUDA or cuDNN"),
    (r'Error loading "C:\e\onnxruntime_providers_cuda.dll" which depends on "cudnn64_9.dll" which is missing. (Error 126: "")', "cudnn64_9.dll, which is part of cuDNN 9"),
    ("Failed to create CUDAExecutionProvider. Please reference the requirements.", "CUDA or cuDNN"),
    ("Failed to create CUDAExecutionProvider. Require cuDNN 9.* and\nCUDA 12.*", "CUDA 12 or cuDNN 9"),
    ("CUDA_PATH is set but CUDA wasnt able to be loaded.", "CUDA or cuDNN"),
    ("Configured CUDA binary not found at /e/bitsandbytes/libbitsandbytes_cuda131.so", "CUDA, 13.1"),
    ("CUDA SETUP: Required library version not found: libbitsandbytes_cuda117_nocublaslt.so.", "CUDA, 11.7"),
    ("Configured ROCm binary not found at /e/bitsandbytes/libbitsandbytes_rocm71.so", "no library of its own"),
    ("Cannot dlopen some GPU libraries.\nSkipping registering GPU devices...", "CUDA's or cuDNN's"),
    ("Could not load dynamic library 'libcudnn.so.8'\nCannot dlopen some GPU libraries.", "libcudnn.so.8"),
    ("AssertionError: Torch not compiled with XPU enabled", "not Intel's build"),
    ("('The detected CUDA version (%s) mismatches the version that was used to compilePyTorch (%s). Please make sure to use the same CUDA versions.', '12.9', '11.8')", "nvcc 12.9, but torch is for CUDA 11.8"),
    ("Installed CUDA version 12.9 does not match the version torch was compiled with 11.8, unable to compile", "nvcc 12.9, but torch is for CUDA 11.8"),
    ("OSError: CUDA_HOME environment variable is not set.", "no CUDA toolkit"),
    ("RuntimeError: Found no NVIDIA driver on your system.", "No NVIDIA driver"),
    ("Failed to initialize NVML: Driver/library version mismatch", "different versions"),
    ("RuntimeError: No CUDA GPUs are available", "sees no GPU"),
    ("RuntimeError: FlashAttention only supports Ampere GPUs or newer.", "needs an Ampere"),
    ("RTX 5090\nRuntimeError: FlashAttention only supports Ampere GPUs or newer.", "capability is 12.0"),
]  # fmt: skip


def test_each_wording_has_its_one_cause(server):
    for text, words in CAUSES:
        for pasted in (text, "  " + text.replace("\n", " \r\n")):
            causes = [finding["cause"] for finding in diagnose(server, pasted)]
            assert len(causes) == 1 and words in causes[0], (text, causes)


def test_a_minor_mismatch_of_nvcc_is_no_finding(server):
    text = "The detected CUDA version (12.4) has a minor version mismatch with the version that was used to compile PyTorch (12.1)."
    assert diagnose(server, text) == []


def test_no_cure_has_a_placeholder(server):
    with (ROOT / "db/reference/errors.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    texts = [words for row in rows for words in row["words"].split("|")]
    findings = [
        finding
        for text in texts + [case[0] for case in CAUSES + EXPLANATIONS]
        for finding in diagnose(server, text)
    ]
    assert len(findings) > 100
    for finding in findings:
        said = finding["cause"] + finding["cure"]
        assert not re.search(r"NAME|VERSION|NNN|\{|\b(cure|cause|part)\.[a-z]", said), finding


def test_a_cure_holds_the_values_of_the_paste_and_its_view_lists_the_build(server):
    server.publish(make_wheel("torch", "2.1"), cuda="12.8", cc="9.0")
    good = server.publish(make_wheel("torch", "2.0"), cuda="11.8", cc="6.1")
    for text, view in [
        ("GTX 1080\nTorch not compiled with CUDA enabled", "/cc=6.1"),
        (FOUND.format("6.1") + NO_IMAGE, "/cc=6.1"),
        ("driver=535.1\nCUDA driver version is insufficient\nGTX 1080", "/driver=535.1/cc=6.1"),
        ("detected CUDA version (12.9) mismatches the version of PyTorch (11.8)", "/cuda=11.8"),
        ("torch==2.0+cu118\nundefined symbol: _ZN3c10", "/torch=2.0%2Bcu118"),
    ]:
        [finding] = diagnose(server, text)
        assert f"{server.url}{view}/simple/" in finding["cure"]
        assert good.sha256 in server.listed("torch", view)
