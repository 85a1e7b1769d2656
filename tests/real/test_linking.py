"""The verdict under `torch=` agrees with really loading an extension beside that torch.

NVIDIA's libraries are stand-ins, under the names that the torch needs, so no GPU is needed. Torch's
libraries, the extensions' and the loader are real.
"""

import json
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterable
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.real.downloads import fetch_file
from tests.support.binaries import tool

PROGRAM = Path(__file__).resolve().parents[2] / "build/wheelyard"
OLD, NEW = "cp311-cp311-manylinux1_x86_64", "cp311-cp311-manylinux_2_28_x86_64"
BOTH = "manylinux_2_24_x86_64.manylinux_2_28_x86_64"
TORCHES = {
    "2.6.0+cu124": f"torch-2.6.0-{OLD}",
    "2.8.0+cu128": f"torch-2.8.0-{NEW}",
    "2.11.0+cu130": f"torch-2.11.0-{NEW}",
    "2.13.0+cu130": f"torch-2.13.0-{NEW}",
    "2.16.0+cu132": f"torch-2.16.0-{NEW}",
}
EXTENSIONS = [
    "auto_gptq-0.7.1-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64",
    "autoawq_kernels-0.0.9-cp311-cp311-manylinux2014_x86_64",
    "fbgemm_gpu_genai-1.9.0-cp312-cp312-manylinux_2_28_x86_64",
    "lmcache-0.5.7.post1-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64",
    f"torch_c_dlpack_ext-0.1.5-cp312-cp312-{BOTH}",
    f"torch_harmonics-0.9.0-cp312-cp312-{BOTH}",
    f"torch_harmonics-0.9.4-cp312-cp312-{BOTH}",
    f"torchao-0.13.0-1-cp39-abi3-{BOTH}",
    f"torchao-0.18.0-cp310-abi3-{BOTH}",
    f"torchaudio-2.11.0-{NEW}",
    "torchaudio-2.11.1-py3-none-manylinux_2_28_x86_64",
    f"torchaudio-2.6.0-{OLD}",
    f"torchaudio-2.8.0-{NEW}",
    "torchcodec-1.0.0-py3-none-manylinux_2_27_x86_64",
    "torchrl-0.15.0-cp312-cp312-manylinux_2_28_x86_64",
    f"torchtext-0.18.0-{OLD}",
    f"torchvision-0.21.0-{OLD}",
    f"torchvision-0.22.1-{NEW}",
    f"torchvision-0.23.0-{NEW}",
    "torchvision-0.29.2-py3-none-manylinux_2_28_x86_64",
    f"xformers-0.0.29.post3-{NEW}",
    "vllm-0.6.6.post1-cp38-abi3-manylinux1_x86_64",
]
NVIDIA_LIBRARY = re.compile(r"lib(cu|nv|nccl)")
# Python's too, since some of the extensions are for a later one.
FOREIGN_SYMBOL = re.compile(r"_*(cu[A-Za-z]|nv[a-zJ]|nccl|Py)|_Z\w*(nvshmem|nccl)")
# Loaded only where the machine has that FFmpeg, SoX or libheif.
OPTIONAL_LIBRARY = re.compile(r"lib(av(util|codec)|sox|heif)")

LOADER = """
import ctypes, json, os, sys
torch, extensions = json.load(sys.stdin)
for path in torch:
    ctypes.CDLL(path, os.RTLD_NOW | os.RTLD_GLOBAL)
for name, paths in extensions.items():
    if not os.fork():
        try:
            for path in paths:
                ctypes.CDLL(path, os.RTLD_NOW)
            print(json.dumps([name, None]), flush=True)
        except OSError as error:
            print(json.dumps([name, str(error)]), flush=True)
        os._exit(0)
    os.wait()
os._exit(0)
"""


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True).stdout


def unpack(wheel: Path, folder: Path, prefix: str = "") -> list[Path]:
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if re.search(r"\.so(\.[\d.]+)?$", name)]
        return [Path(archive.extract(name, folder)) for name in names if name.startswith(prefix)]


def needs(library: Path) -> list[str]:
    return re.findall(r"NEEDED.*\[(.*)\]", output(tool("readelf"), "-d", library))


def stand_in(path: Path, symbols: Iterable[str]) -> None:
    """Each function answers that there is no device."""
    source = "".join(f"long {symbol}(void) {{ return 100; }}\n" for symbol in symbols)
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", str(path)]
    subprocess.run(command, input=source, text=True, check=True)


def foreign_symbols(libraries: Iterable[Path]) -> set[str]:
    listed = output(tool("nm"), "-Du", "--without-symbol-versions", *libraries)
    names = re.findall(r"^ +U (\w+)$", listed, re.MULTILINE)
    return {name for name in names if FOREIGN_SYMBOL.match(name) and "3c10" not in name}


def loaded_beside(torch: str, libraries: list[Path]) -> list[Path]:
    """Those that link torch, as far as the package itself would load them."""
    own_release = "_torch" + "".join(torch.split(".")[:2]) + "-"
    wanted = []
    for library in libraries:
        needed = " ".join(needs(library))
        is_for_another = re.search(r"_torch\d", library.name) and own_release not in library.name
        if re.search(r"libc10|libtorch[._]", needed) and not is_for_another:
            wanted.append(library)
    optional = {library for library in wanted if OPTIONAL_LIBRARY.search(" ".join(needs(library)))}
    names = {library.name for library in optional}
    wanted = [path for path in wanted if path not in optional and not names & set(needs(path))]
    # A package loads its libraries before the modules that need them.
    return sorted(wanted, key=lambda path: not path.name.startswith("lib"))


def load_errors(torch: str, extensions: dict[str, list[Path]], folder: Path) -> dict[str, str]:
    libraries = unpack(fetch_file(f"{TORCHES[torch]}.whl"), folder, "torch/lib/")
    lib = folder / "torch/lib"
    for name in {"libcuda.so.1", *(name for library in libraries for name in needs(library))}:
        if NVIDIA_LIBRARY.match(name) and not (lib / name).exists():
            stand_in(lib / name, [])
    members = [member for members in extensions.values() for member in members]
    stand_in(lib / "foreign.so", foreign_symbols([*libraries, *members]))
    first = [lib / name for name in ("foreign.so", "libtorch.so", "libtorch_python.so")]
    wanted = {name: loaded_beside(torch, members) for name, members in extensions.items()}
    loader = subprocess.run(
        [sys.executable, "-c", LOADER],
        input=json.dumps([first, wanted], default=str),
        env={**os.environ, "LD_LIBRARY_PATH": str(lib)},
        capture_output=True,
        text=True,
    )
    for library in libraries:
        library.unlink()
    errors = dict(map(json.loads, loader.stdout.splitlines()))
    assert errors.keys() == extensions.keys(), loader.stderr[-2000:]
    return errors


def refuses(build: dict[str, str], torch: str) -> bool:
    """What no loader sees: pip would replace the torch, or the package checks its CUDA itself."""
    release, channel = torch.split("+")
    if not Requirement(f"torch{build['torch_requires'] or ''}").specifier.contains(release):
        return True
    if (build["project"], build["version"]) == ("torchaudio", "2.11.0"):
        return channel != "cu130"
    return build["project"] == "torchvision" and build["cuda"][:2] != channel[2:4]


@pytest.fixture(scope="module")
def extensions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extensions")
    unpacked = {name: unpack(fetch_file(f"{name}.whl"), folder / name) for name in EXTENSIONS}
    yield unpacked
    for members in unpacked.values():
        for member in members:
            member.unlink()


@pytest.mark.parametrize("torch", TORCHES)
def test_the_verdict_agrees_with_loading(torch, extensions, tmp_path):
    errors = load_errors(torch, extensions, tmp_path)
    wheels = [fetch_file(f"{name}.whl") for name in EXTENSIONS]
    answers = output(PROGRAM, "inspect", "--json", f"--select=torch={torch}", *wheels)
    builds = json.loads("[" + re.sub(r"\}\n\{", "},{", answers) + "]")
    wrong, refused = {}, 0
    for name, build in zip(EXTENSIONS, builds, strict=True):
        is_refused = not errors[name] and refuses(build, torch)
        refused += is_refused
        lacks_symbol = any("which torch" in reason for reason in build["reasons"])
        if build["verdict"] != ("no" if errors[name] or is_refused else "yes") or (
            lacks_symbol and not errors[name]
        ):
            wrong[name] = (build["verdict"], build["reasons"], errors[name])
    loaded = list(errors.values()).count(None)
    print(f"{torch}: {loaded} of {len(errors)} load, and {refused} of those refuse it themselves")
    assert not wrong
    assert refused < loaded < len(errors)
