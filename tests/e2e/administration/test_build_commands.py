"""Naming, listing and judging builds on the command line."""

import json
import re

import pytest

from tests.support.binaries import elf, fatbin
from tests.support.server import run_program
from tests.support.wheels import make_wheel

LINUX = "py3-none-linux_x86_64"


@pytest.fixture
def wheels(server):
    return [
        server.publish(make_wheel(version="1.0+cu118"), cc="6.0"),
        server.publish(make_wheel(version="1.0+cu128"), cc="9.0"),
        server.publish(make_wheel(version="2.0"), cuda="12.8", cc="9.0"),
    ]


def listed(server, *flags):
    result = server.command("build", "list", "--json", *flags)
    assert result.returncode == 0, result.stderr
    return {build["filename"].split("-")[1] for build in json.loads(result.stdout)["builds"]}


def test_build_list_takes_names_and_selectors(server, wheels):
    assert listed(server) == listed(server, "Demo") == {"1.0+cu118", "1.0+cu128", "2.0"}
    assert listed(server, "demo==1.0", "--select", "gpu=h100") == {"1.0+cu128"}
    assert listed(server, "--select", "sm61/cu118") == listed(server, "--gpu=p100") == {"1.0+cu118"}
    assert listed(server, "other") == set()
    assert wheels[2].sha256[:12] + "  demo-2.0" in server.command("build", "list").stdout
    assert "unknown GPU" in server.command("build", "list", "--select", "gpu=voodoo").stderr


def test_a_version_stands_for_a_hash(server, wheels):
    assert server.command("yank", "Demo==1.0.0").stdout.count("Yanked") == 2
    server.command("yank", "--undo", wheels[0].sha256[:12])
    assert listed(server, "--status", "yanked") == {"1.0+cu128"}
    assert server.command("rescan", "demo==2", "demo==1+cu118").stdout.count("changed") == 2
    note = ["advisory", "add", "--level=note", "--project=demo", "--text=Hm", "--sha256"]
    assert wheels[1].sha256[:12] in server.command(*note, "demo==1.0").stderr
    added = server.command(*note, "demo==2.0")
    assert (
        added.stdout == "4\n"
        and f"1 build now:\nwheelyard:   {wheels[2].sha256[:12]}" in added.stderr
    )
    assert "--all" in server.command("delete", "demo==1.0").stderr and len(listed(server)) == 3
    assert server.command("delete", "demo==1.0", "--all").returncode == 0
    assert listed(server) == {"2.0"}
    for name in ("demo==1.0", "demo", "demo>=1", "0" * 12):
        result = server.command("yank", name)
        assert result.returncode == 1 and "build list" in result.stderr


def test_inspect_judges_several_files(program, tmp_path):
    paths = [
        make_wheel("demo", cc, LINUX, files={"demo/_c.so": elf("_c.so", data=fatbin(cc))}).save(
            tmp_path
        )
        for cc in ("8.0", "9.0")
    ]
    result = run_program(program, "inspect", "--select", "gpu=a100", *paths)
    first, second = result.stdout.split("\n\n")
    assert re.match(r"demo 8.0: built for CUDA.*capability 8.0.*\nIt runs on that machine", first)
    assert re.search(r"does not run on that machine:\n  .*8\.0", second) and result.returncode == 1
    result = run_program(
        program, "inspect", "--json", "--select=sm80", tmp_path / "no.whl", paths[0]
    )
    assert json.loads(result.stdout)["verdict"] == "yes" and "1 of 2 files" in result.stderr


def test_the_advice_for_a_name_in_use_works(server, clients, program):
    server.publish(make_wheel(mark="first"))
    env = {"WHEELYARD_TOKEN": server.admin, "PATH": f"{program.parent}:/usr/bin"}
    for tag in "12":
        wheel = make_wheel(mark=tag)
        (clients.folder / wheel.filename).write_bytes(wheel.data)
        advice = server.post(wheel).json()["detail"].partition("as this does: ")[2]
        assert f"Uploaded demo-1.0-{tag}-py3" in clients.run("sh", "-c", advice, env=env)


def test_help(program):
    assert run_program(program, "help").stdout == run_program(program, "--help").stdout
    for name in (["build", "list"], ["token"]):
        helped = run_program(program, "help", *name).stdout
        assert helped == run_program(program, *name, "--help").stdout and name[0] in helped
    assert "is no command" in run_program(program, "help", "sing").stderr
    assert "bash or zsh" in run_program(program, "completion", "fish").stderr
