"""Beside the installed torch, a real extension runs exactly when fit says that it will.

TORCH_PYTHON names a Python 3.12 that has torch; by default it is `python3`.
"""

import functools
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.real.downloads import fetch_file
from tests.support.installer import Installer
from tests.support.verdicts import match
from tests.support.wheels import Dist

PYTHON = os.environ.get("TORCH_PYTHON", "python3")
TAGS = "cp312-cp312-manylinux_2_28_x86_64"
# Each runs one of the wheel's own kernels.
USES = {
    "torchvision": "torchvision.ops.nms(torch.rand(4, 4).cuda(), torch.rand(4).cuda(), 0.5)",
    "torchaudio": "torch.ops.torchaudio.forced_align(torch.rand(1, 4, 3).cuda(), "
    "torch.tensor([[1]]).int().cuda(), torch.tensor([4]).cuda(), torch.tensor([1]).cuda(), 0)",
    "torchao": "torch.ops.load_library(torchao.__path__[0] + '/_C.abi3.so')",
}
WHEELS = [
    f"torchvision-0.26.0-{TAGS}",
    f"torchvision-0.27.0-{TAGS}",
    f"torchvision-0.25.0-{TAGS}",
    "torchvision-0.21.0-cp312-cp312-manylinux1_x86_64",
    f"torchaudio-2.11.0-{TAGS}",
    f"torchaudio-2.9.0-{TAGS}",
    "torchao-0.13.0-1-cp39-abi3-manylinux_2_24_x86_64.manylinux_2_28_x86_64",
]


@functools.cache
def report():
    return subprocess.check_output([PYTHON, "-m", "torch.utils.collect_env"], text=True)


@pytest.mark.parametrize("name", WHEELS)
def test_fit_predicts_whether_it_runs(server, tmp_path, name):
    path, project = fetch_file(f"{name}.whl"), name.split("-")[0]
    server.publish(Dist(path.name, path.read_bytes()))
    answer = match(server, report(), project)
    [entry] = answer["matches"] + answer["rejected"]

    # Unpacked into the working folder, where it hides a copy that is installed.
    zipfile.ZipFile(path).extractall(tmp_path)
    code = f"import torch, {project}; assert {project}.__file__.startswith({str(tmp_path)!r}); "
    code += f"{USES[project]}; torch.cuda.synchronize()"
    run = subprocess.run([PYTHON, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    print(f"\n{name}: {entry['verdict']} {entry['reasons']}; {run.stderr.splitlines()[-1:]}")
    assert "AssertionError" not in run.stderr and answer["machine"]["torch"]
    assert entry["verdict"] == ("yes" if run.returncode == 0 else "no")


def test_the_installer_keeps_torch_and_chooses_what_runs_beside_it(server, clients):
    for name in WHEELS:
        path = fetch_file(f"{name}.whl")
        server.publish(Dist(path.name, path.read_bytes()))
    # A layer over the installed torch, without the extensions that may lie beside it.
    ask = [PYTHON, "-c", "import torch; print(torch.__path__[0])"]
    site = Path(subprocess.check_output(ask, text=True).strip()).parent
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", clients.folder / "env"], check=True)
    [layer] = clients.folder.glob("env/lib/*/site-packages")
    for entry in site.iterdir():
        if not entry.name.startswith(tuple(USES)):
            (layer / entry.name).symlink_to(entry)

    installer = Installer(server, clients)
    installer.env = {key: os.environ.get(key, "") for key in ("PATH", "LD_LIBRARY_PATH")}
    output = installer.run("--yes", "torchvision", "torchaudio")
    print(output)
    assert "Will keep torch" in output and "a small operation ran on" in output
    assert (layer / "torch").is_symlink()
    for project in ("torchvision", "torchaudio"):
        code = f"import torch, {project}; {USES[project]}; torch.cuda.synchronize()"
        clients.run(installer.python, "-c", code, env=installer.env)
