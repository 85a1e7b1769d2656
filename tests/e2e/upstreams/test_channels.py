"""Each of PyTorch's channels keeps its own files, before they are fetched and after."""

import os

from tests.support.binaries import fatbin
from tests.support.clients import Clients, installed_mark
from tests.support.stacks import NATIVE
from tests.support.upstream import Channel, add_upstream, fetch
from tests.support.verdicts import module
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel


def linking(name, version, library, mark, *requires, code=b""):
    files = {f"{name.replace('-', '_')}/_c.so": module(code, [library])}
    headers = [f"Requires-Dist: {line}" for line in requires]
    return make_wheel(name, version, NATIVE, mark=mark, files=files, headers=headers)


def add_channels(server, host, contents):
    channels = {name: Channel(host, name) for name in contents}
    files = [channels[name].add(dist) for name, dists in contents.items() for dist in dists]
    add_upstream(server, "pytorch", *(channel.url for channel in channels.values()))
    return files


def test_intels_channel_is_told_from_the_others(server, host, tmp_path):
    settings = {"cpu": "cuda = None", "cu128": "cuda = '12.8'", "xpu": "xpu = '20250101'"}
    libraries = {"cpu": "libm.so.6", "cu128": "libcudart.so.12", "xpu": "libsycl.so.8"}
    contents = {
        name: [
            make_wheel(
                "torch",
                f"2.8.0+{name}",
                NATIVE,
                mark=name,
                files={"torch/version.py": f"\n{settings[name]}\n".encode()},
            ),
            linking("vision", f"0.23.0+{name}", libraries[name], name, "torch==2.8.0"),
        ]
        for name in settings
    }
    files = add_channels(server, host, contents)
    views = {
        "gpu=none": "cpu",
        "gpu=a100": "cu128",
        "gpu=arc-b580": "xpu",
        "torch=2.8.0+xpu": "xpu",
    }
    for _ in range(2):
        for view, name in views.items():
            for project, dist in zip(("torch", "vision"), contents[name], strict=True):
                listed = [file["filename"] for file in server.files(project, f"/{view}")]
                assert listed == [dist.filename], view
        for file in files:
            fetch(server, file)
    Clients(tmp_path, f"{server.url}/gpu=arc-b580/simple/").run(
        "pip", "install", "--target=site", "vision"
    )
    assert {installed_mark(tmp_path / "site", name) for name in ("torch", "vision")} == {"xpu"}


def test_twins_stay_with_their_folders(start_server, host, tmp_path):
    server = start_server("--cache-size", "1M")
    compiled = fatbin("8.0", cuda="12.4")
    contents = {
        name: [
            linking("kernels", "0.28", "libcudart.so.12", name),
            linking("compiled", "1", "libcudart.so.12", name, code=compiled),
            linking("requiring", "1", "libm.so.6", name, "nvidia-cublas-cu12"),
        ]
        for name in ("cu126", "cu128")
    }
    common = linking("common", "1", "libcudart.so.12", "both")
    large = [make_wheel("large", v, files={"large/data": os.urandom(300_000)}) for v in "12345"]
    files = add_channels(
        server, host, {name: [*own, common] for name, own in contents.items()} | {"cpu": large}
    )

    def check():
        for name, dists in contents.items():
            for project, dist in zip(("kernels", "compiled", "requiring"), dists, strict=True):
                assert server.listed(project, f"/{name}") == [dist.sha256], project

    check()
    server.files("common")
    for file in files[:7]:
        fetch(server, file)
    for command in ([], ["rescan"]):
        assert not command or server.command(*command).returncode == 0
        check()
        for name in contents:
            assert server.listed("common", f"/{name}") == [common.sha256]
    for file in files[8:]:
        fetch(server, file)
    wait_until(lambda: files[0].sha256 not in server.stored_files(), "it was evicted", 20)
    check()
    for name in contents:
        clients = Clients(tmp_path, f"{server.url}/{name}/simple/")
        clients.run("pip", "install", f"--target={name}", "kernels")
        assert installed_mark(tmp_path / name, "kernels") == name
