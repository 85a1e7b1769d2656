"""The recipes of docs/reference/upstreams.md, with real wheels on upstreams in the real shapes."""

import shutil
import subprocess

import pytest

from tests.real.stack_wheels import LOAD, fetch_all
from tests.support.clients import Clients
from tests.support.installer import Installer
from tests.support.repository import Reopened
from tests.support.server import RELEASE
from tests.support.stacks import SYSTEM, chosen, stack
from tests.support.upstream import Channel, GitHub, Host, Index, add_upstream

PASCAL = "gpu=gtx-1080/driver=550.127.05/platform=linux/arch=x86_64/cp311"
VERSIONS = "import torch, torchvision; print(torch.__version__, torchvision.__version__)"


@pytest.fixture(scope="session")
def program():
    return RELEASE


@pytest.fixture(scope="module")
def index():
    with Host() as host:
        index = Index(host, age=600)
        for path in fetch_all():
            index.add(path)
        yield index


@pytest.fixture(autouse=True)
def tidy(cache, tmp_path):
    yield
    shutil.rmtree(tmp_path)
    cache.stop()  # It may still be storing a file.
    shutil.rmtree(cache.data / "files")


def environment(clients):
    clients.make_environment("env")
    path = str(clients.folder / "env")
    clients.env |= {
        "PIP_PYTHON": path,
        "UV_PYTHON": path,
        "PIP_NO_COMPILE": "0",
        "PIP_NO_CACHE_DIR": "1",
    }
    return f"{path}/bin/python"


def test_day_one(cache, tmp_path):
    installer = Installer(cache, Clients(tmp_path, "http://127.0.0.1:1/"))
    installer.make_environment()
    print(installer.run("--yes", "--select", "gpu=gtx-1080", "torch", "torchvision"))
    assert installer.clients.run(installer.python, "-c", VERSIONS).split()[-2:] == [
        "2.6.0+cu124",
        "0.21.0+cu124",
    ]
    assert "was not kept" not in cache.log.read_text()


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_one_url_for_pytorch(cache, other_host, tmp_path, tool):
    """PyPI's builds stand in for the channels'."""
    channels = {name: Channel(other_host, name) for name in ("cu117", "cu124", "cu128")}
    releases = {
        "cu117": ("2.0.1", "0.15.2"),
        "cu124": ("2.6.0", "0.21.0"),
        "cu128": ("2.8.0", "0.23.0"),
    }
    for name, (torch, vision) in releases.items():
        for path in fetch_all():
            if path.name.startswith((f"torch-{torch}-", f"torchvision-{vision}-")):
                channels[name].add(path, has_hash=name != "cu124")
    add_upstream(
        cache, "pytorch", *(c.url for c in channels.values()), "--project", "torch,torchvision"
    )
    assert (
        chosen(stack(cache, f"gpu=rtx-5090 {SYSTEM} arch=x86_64", "torchvision"))["torch"]
        == "2.8.0"
    )
    assert other_host.whole_fetches() == 1  # its torchvision; the tables know the torch
    other_host.seen.clear()
    clients = Clients(tmp_path, f"{cache.url}/gpu=gtx-1080/simple/")
    python = environment(clients)
    clients.run(*{"pip": ["pip"], "uv": ["uv", "pip"]}[tool], "install", "torchvision")
    assert clients.run(python, "-c", VERSIONS).split()[-2:] == ["2.6.0+cu124", "0.21.0+cu124"]
    assert other_host.whole_fetches() == 2


def test_a_publisher_s_releases(server, other_host, tmp_path):
    github, wheels = (
        GitHub(other_host, other_host),
        [p for p in fetch_all() if p.name.startswith("xformers")],
    )
    for path in wheels:
        github.release("v" + path.name.split("-")[1], path, has_hash=False)
    add_upstream(server, "releases", github.url, "--kind", "github", "--keep", "link")
    for command in (["upstream", "sync"], ["export", tmp_path / "site"]):
        assert server.command(*command).returncode == 0
    assert not server.stored_files()
    clients = Clients(tmp_path, (tmp_path / "site/torch=2.6/simple").as_uri())
    for tool in (["pip"], ["uv", "pip"]):
        assert "0.0.29.post3" in clients.run(
            *tool, "install", "--no-deps", "--target", clients.new_folder(), "xformers"
        )


def test_an_air_gap(cache, index, tmp_path):
    (tmp_path / "requirements.txt").write_text("torchvision\ntorchaudio\nxformers\nbitsandbytes\n")
    sync = [
        RELEASE,
        "upstream",
        "sync",
        "-r",
        "requirements.txt",
        "--view",
        PASCAL,
        "--data",
        cache.data,
    ]
    subprocess.run(sync, cwd=tmp_path, env={}, check=True)
    assert cache.command("backup", tmp_path / "disk").returncode == 0
    inside, asked = Reopened(RELEASE, tmp_path, cache.admin), len(index.host.seen)
    assert inside.command("restore", tmp_path / "disk").returncode == 0
    inside.start(["--offline"])
    try:
        for tool in (["pip"], ["uv", "pip"]):
            clients = Clients(tmp_path, f"{inside.url}/{PASCAL}/simple/")
            python = environment(clients)
            clients.run(*tool, "install", "-r", "requirements.txt")
            assert clients.run(python, "-c", LOAD).split()[-1] == "2.6.0+cu124"
            shutil.rmtree(tmp_path / "env")
    finally:
        inside.stop()
    assert len(index.host.seen) == asked
