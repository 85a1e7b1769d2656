"""Every way to install that a build's page offers, carried out as it is written."""

import sys

import pytest

from tests.support.bundles import post_patch
from tests.support.clients import Clients, installed_mark
from tests.support.installer import Installer
from tests.support.pages import get_page
from tests.support.wheels import make_wheel

PROJECT = '[project]\nname = "app"\nversion = "1.0"\nrequires-python = ">=3.9"\n'
TOOLS = ["pip", "uv", "uv-project", "poetry", "requirements"]


def carry_out(server, clients, tool, dist, twin=None):
    # The source is the user's own index, which here must not be PyPI.
    own_index = f'[[tool.poetry.source]]\nname = "own"\nurl = "{server.url}/simple/"\n'
    project = clients.folder / "pyproject.toml"
    project.write_text(PROJECT + (f'{own_index}priority = "primary"\n' if tool == "poetry" else ""))
    clients.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    environment = clients.folder / ".venv"
    env = {
        "VIRTUAL_ENV": str(environment),
        "PIP_PYTHON": str(environment),
        "UV_PYTHON": str(environment),
    }
    env["WHEELYARD_TOKEN"] = server.token("read")
    (clients.folder / "home").mkdir(exist_ok=True)
    if twin:
        path = clients.new_folder() / twin.filename
        path.write_bytes(twin.data)
        clients.run("pip", "install", "--no-index", "--find-links", path.parent, "demo", env=env)
    login = {"Authorization": f"Bearer {server.admin}"}
    for step in get_page(server, f"/builds/{dist.sha256}/", **login).all(
        f"#steps-{tool}", ".command"
    ):
        kind = step.attributes["data-kind"]
        if kind == "pyproject.toml":
            project.write_text(PROJECT + step.raw().removeprefix("[project]\n"))
        elif kind == "requirements.txt":
            (clients.folder / kind).write_text(step.raw())
        else:
            clients.run("sh", "-ec", step.raw(), env=env)
    return installed_mark(environment, "demo")


@pytest.mark.parametrize("tool", TOOLS)
def test_a_twin_replaces_another_from_a_private_server_and_is_patched(start_server, tmp_path, tool):
    server = start_server("--private")
    clients = Clients(tmp_path, f"{server.url}/simple/")
    twin = server.publish(make_wheel(mark="cu118"), cuda="11.8")
    wanted = server.publish(make_wheel(mark="cu121", files={"demo/fix.py": b"old"}), cuda="12.1")
    note = {"level": "note", "project": "demo", "cuda": "12.1", "text": "Needs a patch"}
    assert post_patch(
        server, server.api("POST", "advisories", note)["id"], "demo/fix.py", b"new"
    ).ok
    assert carry_out(server, clients, tool, wanted, twin) == "cu121"
    assert next((clients.folder / ".venv").rglob("demo/fix.py")).read_text() == "new"


@pytest.mark.parametrize("tool", TOOLS[1:])
def test_a_build_that_no_view_gives_comes_by_its_url(server, clients, tool):
    wanted = server.publish(make_wheel(mark="first", build="1"))
    server.publish(make_wheel(mark="second", build="2"))
    assert carry_out(server, clients, tool, wanted) == "first"


def test_a_windows_build_has_commands_for_its_shells(server):
    dist = make_wheel(version="1+cu121", tag="cp311-cp311-win_amd64", files={"demo/it's.py": b""})
    server.publish(dist, label_torch="2.1")
    note = server.api("POST", "advisories", {"level": "note", "project": "demo", "text": "Patch"})
    assert post_patch(server, note["id"], "demo/it's.py", b"new").ok
    page = get_page(server, f"/builds/{dist.sha256}/")
    *pip, patch = page.texts("#steps-pip", "pre")
    assert pip[-1].endswith(' "torch==2.1.*"') and not set("'%") & set("".join(pip))
    assert "Get-FileHash" in patch and patch.endswith("'demo/it''s.py')") and "sed" not in patch
    [script] = page.texts("#steps-script", "pre")
    assert script.startswith(f"curl.exe -fsS {server.url}/install.py | python - ")


def test_the_script_gets_this_twin(server, clients):
    server.publish(make_wheel(mark="cu118"), cuda="11.8", cc="8.6")
    wanted = server.publish(make_wheel(mark="cu121"), cuda="12.1", cc="8.6")
    installer = Installer(server, clients)
    installer.report_gpu("NVIDIA GeForce RTX 3090, 8.6, 535.104")
    installer.make_environment()
    [command] = get_page(server, f"/builds/{wanted.sha256}/").texts("#steps-script", "pre")
    clients.run("sh", "-c", f"{command} --yes --python {installer.python}", env=installer.env)
    assert installer.evaluate("demo.MARK") == "cu121"
