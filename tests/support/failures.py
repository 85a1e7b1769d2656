"""Errors as users report them, and the route that explains them."""

# ruff: noqa: E501 (error lines are quoted whole)
from typing import Any

from tests.support.server import Server

# An error, and words that its cause and its cure must have.
EXPLANATIONS = [
    ("dlopen(/x/_pywrap.so, 6): Library not loaded: /usr/local/opt/open-mpi/lib/libmpi.40.dylib", "libmpi.40.dylib", "DYLD_LIBRARY_PATH"),
    ("Library not loaded: @rpath/libcublas.9.2.dylib\n  Referenced from: /x/_a.so", "CUDA 9.2", "Install CUDA 9.2"),
    ("ImportError: libcublas.so.9.0: cannot open shared object file: No such file", "CUDA 9.0", "ldconfig"),
    ("libcurand.so.10: cannot open shared object file", "CUDA 10.1 or later", "/install.py"),
    ("Could not load dynamic library 'cudart64_101.dll'; dlerror: cudart64_101.dll not found", "CUDA 10.1", "PATH"),
    ("OSError: libcudnn.so.7: cannot open shared object file", "cuDNN 7", "Install cuDNN 7"),
    ("libcuda.so.1: cannot open shared object file", "libcuda.so.1", "driver"),
    ("Symbol not found:\n  _ncclAllReduce", "NCCL", "nccl/python/ops/_nccl_ops.so"),
    ("CUDA error: no kernel image is available for execution on the device", "no code", "/install.py"),
    ("Loaded runtime CuDNN library: 5005 (compatibility version 5000) but source was compiled with 5105", "cuDNN 5.0", "cuDNN 5.1"),
    ("Loaded runtime CuDNN library: 90100 but source was compiled with: 9.3.0.", "cuDNN 9.1", "cuDNN 9.3"),
    ("Illegal instruction (core dumped)", "AVX2", "your CPU"),
    ("pkg has inconsistent version: expected '2.5+cu12', but metadata has '2.5'", "+cu121", "name"),
    ("ERROR: a-1-cp27-cp27m-linux_x86_64.whl is not a supported wheel on this platform.", "cp27mu", "pip debug"),
    ("a-1-cp36-cp36m-win32 (1).whl is not a supported wheel on this platform.", "name was changed", "a-1-cp36-cp36m-win32.whl"),
    ("ld: library not found for -lgomp", "OpenMP", "GCC"),
]  # fmt: skip


def diagnose(server: Server, text: str, query: str = "") -> Any:
    response = server.request("POST", f"/api/v1/diagnose{query}", data=text.encode())
    assert response.status_code == 200, response.text
    return response.json()["findings"]
