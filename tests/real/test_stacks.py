"""Real stacks are chosen for three machines, installed by the printed commands, and loaded."""

import shutil

import pytest

from tests.real.stack_wheels import LOAD, fetch_all
from tests.support.clients import Clients
from tests.support.server import RELEASE, Server, run_program
from tests.support.stacks import SYSTEM, stack

WANTED = ["torchvision", "torchaudio", "xformers", "bitsandbytes"]
MACHINES = {
    "gpu=v100 driver=470.256.02": "2.0.1+cu117",
    "gpu=gtx-1080 driver=550.127.05": "2.6.0+cu124",
    "gpu=rtx-5090 driver=580.95.05": "2.8.0+cu128",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stacks")
    server = Server(RELEASE, folder)
    try:
        upload = ["upload", "--url", server.url]
        for path in fetch_all():
            result = run_program(RELEASE, *upload, path, env={"WHEELYARD_TOKEN": server.admin})
            assert result.returncode == 0, result.stderr
        yield server
    finally:
        server.stop()
        shutil.rmtree(server.data)


@pytest.mark.parametrize("tool", ["uv", "pip"])
@pytest.mark.parametrize("machine", MACHINES)
def test_the_set_installs_and_loads(server, tmp_path, machine, tool):
    answer = stack(server, f"{machine} {SYSTEM} arch=x86_64", *WANTED)
    print(
        machine,
        answer["conflicts"],
        [(m["build"]["filename"][:30], m["verdict"]) for m in answer["builds"][:5]],
    )
    assert answer["torch"] == MACHINES[machine]

    clients, environment = Clients(tmp_path, f"{server.url}/simple/"), str(tmp_path / "env")
    clients.env |= {"PIP_PYTHON": environment, "UV_PYTHON": environment}
    clients.env |= {"PIP_NO_COMPILE": "0", "PIP_NO_CACHE_DIR": "1"}
    clients.make_environment("env")
    for line in answer["install"][tool]:
        clients.run("sh", "-c", line)
    clients.run("pip", "check")
    assert clients.run(f"{environment}/bin/python", "-c", LOAD).split()[-1] == answer["torch"]
    shutil.rmtree(tmp_path)
