"""wheelyard as pip installs it: from its wheel, and from a git URL."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.clients import TOOLS, check_round_trip
from tests.support.command_line import PASCAL
from tests.support.debian_root import INSTALL, DebianRoot
from tests.support.server import ROOT, Server
from tests.support.stacks import fill_index

[WHEEL] = (ROOT / "dist").glob("wheelyard-*-manylinux_2_34_*.whl")
SEEK_TORCH = 'import importlib.util as util; print(util.find_spec("torch"))'


def test_it_has_the_licence_of_each_library():
    names = zipfile.ZipFile(WHEEL).namelist()
    licences = [name for name in names if "/licenses/" in name]
    assert len(licences) > sum(name.startswith("wheelyard.libs/") for name in names) > 20
    for wanted in ("libmicrohttpd12.txt", "libssl3.txt", "libarchive-dev.txt", "LGPL-2.1"):
        assert any(name.endswith(wanted) for name in licences), wanted


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = DebianRoot(tmp_path_factory.mktemp("root"))
    root.bootstrap()
    shutil.copy(WHEEL, root.path)
    root.run(f"{INSTALL} pipx")
    return root


def test_uvx_installs_on_a_machine_with_nothing_else(root, index):
    """Debian's Python moves to where uv keeps those that it brings, since uv cannot fetch one."""
    fill_index(index)
    for name in ("uv", "uvx"):
        shutil.copy(TOOLS / name, root.path / "opt")
    output = root.run(
        f"""
        own=~/.local/share/uv/python/cpython-3.11.2-linux-x86_64-gnu
        mkdir -p $own/bin $own/lib ~/work ~/commands
        cp /usr/bin/python3.11 $own/bin && ln -s python3.11 $own/bin/python3
        cp -a /usr/lib/python3.11 $own/lib && rm -r $own/lib/python3.11/ensurepip
        mount --bind /dev/null /usr/bin/python3.11
        mount -t tmpfs none /usr/lib/python3 && mount -t tmpfs none /usr/lib/python3.11
        printf '#!/bin/sh\\necho name, compute_cap, driver_version\\n' >~/commands/nvidia-smi
        echo echo {PASCAL} >>~/commands/nvidia-smi
        chmod +x ~/commands/nvidia-smi
        export PATH=~/commands:$PATH UV_DEFAULT_INDEX={index.url} UV_PYTHON_DOWNLOADS=never
        if python3 --version; then exit 1; fi
        cd ~/work
        /opt/uvx --from /{WHEEL.name} wheelyard install --yes torch torchvision
        /opt/uv pip freeze
        /opt/uvx --from /{WHEEL.name} python -c '{SEEK_TORCH}'
        """
    )
    assert "'import torchvision' works" in output
    assert output.split()[-4:] == ["plain==1.0", "torch==2.7.1", "torchvision==0.22.1", "None"]


def test_it_serves_in_a_root_without_our_packages(root, tmp_path_factory):
    root.run(f"pipx install /{WHEEL.name}")
    assert "microhttpd" not in root.run("dpkg -l")
    with root.serving("WHEELYARD_LISTEN=127.0.0.1:0 ~/.local/bin/wheelyard serve") as (url, token):
        check_round_trip(url, token, tmp_path_factory.mktemp("clients"))

    subprocess.run(
        ["git", "clone", "-q", "--bare", ROOT.as_uri(), root.path / "origin"], check=True
    )
    refusal = root.run(
        f"{INSTALL} git gcc && python3 -m venv /env && ! /env/bin/pip install git+file:///origin"
    )
    assert "apt-get install make libarchive-dev" in refusal


def test_a_git_url_builds_from_source(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "env"], cwd=tmp_path, check=True)
    subprocess.run(["env/bin/pip", "install", f"git+{ROOT.as_uri()}"], cwd=tmp_path, check=True)
    server = Server(tmp_path / "env/bin/wheelyard", tmp_path)
    try:
        check_round_trip(server.url, server.admin, tmp_path)
    finally:
        server.stop()
