"""The installer and the printed commands, on a Python for Windows under Wine."""

import shutil

import pytest

from tests.real.pythons import conda_python
from tests.support.bundles import post_patch
from tests.support.clients import installed_mark
from tests.support.server import ROOT
from tests.support.stacks import extension, fill, stack
from tests.support.wheels import make_wheel


@pytest.fixture
def windows(clients):
    if not shutil.which("wine"):
        pytest.skip("Wine is needed to run a Python for Windows")
    clients.run("cp", "-a", conda_python("-windows", "--platform=win-64", "python=3.11"), "env")
    folder = "Z:" + str(clients.folder / "env").replace("/", "\\")
    env = {"WINEPREFIX": str(ROOT / ".cache/wine"), "WINEDEBUG": "-all", "PIP_CONFIG_FILE": "nul"}
    env["WINEPATH"] = f"{folder};{folder}\\Scripts;{folder}\\Library\\bin"

    def run(*lines):
        (clients.folder / "run.bat").write_text(
            "".join(f"{line}\r\nif errorlevel 1 exit 1\r\n" for line in lines)
        )
        # Under Wine, Python takes only pipes for its standard streams.
        return clients.run("sh", "-c", ": | wine cmd /c run.bat", env=env)

    run("python -m ensurepip --default-pip")
    return run


def test_a_set_is_installed_patched_and_replaced_by_the_printed_commands(server, clients, windows):
    def marks():
        return [installed_mark(clients.folder / "env", name) for name in ("torch", "attn", "demo")]

    fill(server)
    server.publish(make_wheel(tag="cp311-cp311-linux_x86_64", mark="linux"))
    files = {"demo/fix.py": b"old"}
    server.publish(make_wheel(tag="cp311-cp311-win_amd64", mark="windows", files=files))
    note = server.api("POST", "advisories", {"level": "note", "project": "demo", "text": "Patch"})
    assert post_patch(server, note["id"], "demo/fix.py", b"new").ok
    (clients.folder / "install.py").write_bytes(server.get("/install.py").content)
    output = windows('python install.py --yes --verbose --select gpu=h100 "attn>=2" demo')
    assert "platform=win_amd64" in output and "'import demo' works" in output
    assert marks() == ["2.6.0", "2.6.0", "windows"]
    assert next(clients.folder.glob("env/**/demo/fix.py")).read_text() == "new"

    server.publish(extension("attn", "2", "2.6.0", mark="twin"), cuda="12.4", cc="7.0")
    machine = "cc=7.0 torch_cc=7.0 platform=windows python=3.11 torch=2.6.0+cu124"
    windows(*stack(server, machine, "attn>=2", 'plain; os_name == "posix"')["install"]["pip"])
    assert marks() == ["2.6.0", "twin", "windows"]
