"""wheelyard as pip installs it: from its wheel, and from a git URL."""

import shutil
import subprocess
import sys
import zipfile

from tests.support.clients import check_round_trip
from tests.support.debian_root import INSTALL, DebianRoot
from tests.support.server import ROOT, Server

[WHEEL] = (ROOT / "dist").glob("wheelyard-*-manylinux_2_34_*.whl")


def test_it_has_the_licence_of_each_library():
    names = zipfile.ZipFile(WHEEL).namelist()
    licences = [name for name in names if "/licenses/" in name]
    assert len(licences) > sum(name.startswith("wheelyard.libs/") for name in names) > 20
    for wanted in ("libmicrohttpd12.txt", "libssl3.txt", "libarchive-dev.txt", "LGPL-2.1"):
        assert any(name.endswith(wanted) for name in licences), wanted


def test_it_serves_in_a_root_without_our_packages(tmp_path_factory):
    root = DebianRoot(tmp_path_factory.mktemp("root"))
    root.bootstrap()
    shutil.copy(WHEEL, root.path)
    root.run(f"{INSTALL} pipx && pipx install /{WHEEL.name}")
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
