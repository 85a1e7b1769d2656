"""From a cold cache of an index whose newest releases fail here, what is installed runs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.gpu.extensions import MISMATCH, PYTHON, TAGS, TWO_TAGS, WHEELS, use
from tests.real.downloads import fetch_file
from tests.support import comparing
from tests.support.command_line import User

PROJECTS = ("torchrl", "torch_harmonics", "torchaudio", "torchvision")
LISTED = [
    *(name for name in WHEELS if name.startswith(PROJECTS)),
    *(f"torch_harmonics-0.9.{patch}-cp312-cp312-{TWO_TAGS}" for patch in (1, 2, 3)),
    # What torchrl requires.
    f"tensordict-0.12.4-{TAGS}",
    "tensordict-0.15.7-py3-none-any",
    "hoptorch-0.1.4-py3-none-any",
    "pyvers-0.2.3-py3-none-any",
    "importlib_metadata-8.7.0-py3-none-any",
    "orjson-3.13.0-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64",
]
PIP_INSTALL = [".venv/bin/python", "-m", "pip", "install"]


def output_of(*command):
    return subprocess.check_output(command, text=True).strip()


@pytest.fixture
def user(program, index, tmp_path):
    """On the real machine. Their .venv is a layer over its torch, without these projects."""
    for name in LISTED:
        index.add(fetch_file(f"{name}.whl"))
    user = User(program, tmp_path, index.url)
    for name in ("nvidia-smi", "nvcc", "ldconfig"):
        (user.commands / name).unlink()
    del user.env["CUDA_HOME"], user.env["WHEELYARD_SYSTEM_ROOT"]
    user.env["PATH"] += ":" + os.environ["PATH"]
    user.env["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH", "")
    user.run(PYTHON, "-m", "venv", "--clear", "--without-pip", ".venv")
    site = Path(output_of(PYTHON, "-c", "import torch; print(torch.__path__[0])")).parent
    for entry in site.iterdir():
        if entry.name.startswith((*PROJECTS, "__pycache__")):
            continue
        if entry.suffix == ".dist-info":  # uv sees none that is a link.
            shutil.copytree(entry, layer_of(user) / entry.name)
        else:
            (layer_of(user) / entry.name).symlink_to(entry)
    return user


def layer_of(user):
    [layer] = user.folder.glob(".venv/lib/*/site-packages")
    return layer


def try_out(user, project):
    command = [user.folder / ".venv/bin/python", "-c", use(project)]
    return subprocess.run(command, cwd=layer_of(user), env=user.env, capture_output=True, text=True)


def test_without_a_view_pip_installs_a_torchrl_that_fails(user):
    user.run(*PIP_INSTALL, "torchrl")
    assert re.search(MISMATCH, try_out(user, "torchrl").stderr)


@pytest.mark.parametrize("project", PROJECTS)
def test_pip_installs_what_runs_through_a_cold_view(user, cache, project):
    query = ["nvidia-smi", "--id=0", "--query-gpu=compute_cap,driver_version"]
    cc, driver = output_of(*query, "--format=csv,noheader").split(", ")
    torch = output_of(PYTHON, "-c", "import torch; print(torch.__version__)")
    view = f"{cache.url}/cc={cc}/driver={driver}/torch={torch}/simple/"
    print(user.run(*PIP_INSTALL, "--index-url", view, project).splitlines()[-1])
    run = try_out(user, project)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("has_server", [True, False], ids=["server", "alone"])
@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_the_installer_keeps_torch_and_installs_a_set_that_runs(user, cache, tool, has_server):
    url = cache.url if has_server else None
    done = comparing.run_installer(user, url, "--yes", f"--resolver={tool}", *PROJECTS)
    print(done.stdout)
    assert done.returncode == 0 and "Will keep torch" in done.stdout
    assert "a small operation ran on" in done.stdout
    assert (layer_of(user) / "torch").is_symlink()
    for project in PROJECTS:
        assert f"'import {project}' works" in done.stdout
        run = try_out(user, project)
        assert run.returncode == 0, run.stderr
