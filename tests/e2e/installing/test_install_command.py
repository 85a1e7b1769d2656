"""`wheelyard install` with no server: its index, its cache, its processes and its environment."""

import base64
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from tests.support.clients import TOOLS
from tests.support.command_line import FOR_PASCAL, User
from tests.support.stacks import fill_index, gpu_wheel
from tests.support.upstream import Answer, Index
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel

NOWHERE = "http://127.0.0.1:1/simple"


@pytest.fixture
def user(program, index, tmp_path):
    return User(program, tmp_path, index.url)


def fill_kernels(index):
    index.add(gpu_wheel("kernels", "1.0", "6.0", "9.0"))
    index.add(gpu_wheel("kernels", "2.0", "9.0"))


def processes_of(session):
    listed = subprocess.run(["ps", "-o", "pid=,stat=", "-s", str(session)], capture_output=True)
    return [int(line.split()[0]) for line in listed.stdout.splitlines() if b"Z" not in line]


def ports_of(session):
    listed = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
    own = [f"pid={pid}," for pid in processes_of(session)]
    return [line.split()[3] for line in listed if any(pid in line for pid in own)]


def stall(index):
    """The download of `slow` begins, and does not go on."""
    file = index.add(make_wheel("slow", headers=["Requires-Dist: kernels"]))
    gate = threading.Event()
    index.host.answers[file.path] = Answer(file.source.data, stop_at=10, gate=gate)
    return file, gate


@pytest.mark.parametrize("with_pip", [False, True])
def test_it_installs_and_keeps_only_facts(user, index, with_pip):
    fill_index(index)
    user.make_environment(".venv", with_pip)
    user.install("torch", "torchvision")
    assert user.has() == FOR_PASCAL
    assert all(index.host.whole_fetches(file.filename) <= 1 for file in index.files)
    assert user.cached_files() == [] and list((user.folder / "tmp").iterdir()) == []
    assert "127.0.0.1" not in user.run("uv", "pip", "freeze")
    assert all(path.stat().st_mode & 0o077 == 0 for path in user.cache.iterdir())
    [installed] = user.folder.glob(".venv/lib/*/*/torch")
    assert installed.stat().st_mode & 0o004

    read = index.host.bytes_sent(), index.host.bytes_sent(".metadata")
    user.make_environment("other", with_pip)
    assert "2.7.1" in user.install("--dry-run", "--python", "other", "torch", "torchvision")
    assert (index.host.bytes_sent(), index.host.bytes_sent(".metadata")) == read


def test_runs_at_once_and_with_other_indexes(user, index, other_host):
    fill_kernels(index)
    other = Index(other_host)
    other.add(gpu_wheel("kernels", "0.5", "6.0"))
    for name in "abc":
        user.make_environment(name)
    runs = [user.start("--python", name, "kernels") for name in "ab"]
    runs.append(user.start("--python", "c", "--index-url", other.url, "kernels"))
    for run in runs:
        output = run.communicate()[0]
        assert run.returncode == 0, output
    assert [user.has(name)["kernels"] for name in "abc"] == ["1.0", "1.0", "0.5"]
    assert user.cached_files() == []


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
)
def test_nothing_is_left_of_a_run_that_is_ended(user, index, send, number):
    fill_kernels(index)
    file, gate = stall(index)
    with user.start("slow") as run:
        wait_until(lambda: index.host.whole_fetches(file.filename) and user.cached_files())
        send(run.pid, number)
        output = run.communicate(timeout=60)[0]
    wait_until(lambda: not processes_of(run.pid))
    gate.set()
    assert run.returncode != 0 and "Nothing was changed" in output and "Traceback" not in output
    assert user.has() == {} and user.cached_files() == []
    assert list((user.folder / "tmp").iterdir()) == []


def test_other_users_get_nothing_from_its_ports(user, index):
    fill_kernels(index)
    file, gate = stall(index)
    with user.start("slow") as run:
        wait_until(lambda: index.host.whole_fetches(file.filename))
        ports = ports_of(run.pid)
        paths = ["/simple/kernels/", "/kernels/", f"/files/{file.sha256}/{file.filename}"]
        answers = [requests.get(f"http://{port}{path}") for port in ports for path in paths]
        shown = subprocess.check_output(["ps", "-ww", "-o", "args=", "-s", str(run.pid)], text=True)
        gate.set()
        output = run.communicate()[0]
    assert run.returncode == 0, output
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)
    assert {answer.status_code for answer in answers} <= {401, 403, 404}
    assert "wy_" not in shown


def demand_login(host, login):
    wanted = "Basic " + base64.b64encode(login.encode()).decode()
    for path, answer in list(host.answers.items()):
        host.answers[path] = lambda request, answer=answer: (
            answer if request.headers.get("Authorization") == wanted else Answer(status=401)
        )


@pytest.mark.parametrize("place", ["variable", "pip.conf", "netrc", "uv.toml", "named", "flag"])
def test_the_index_and_its_login_are_the_tools_own(user, index, place):
    fill_kernels(index)
    demand_login(index.host, "me:p@ss")
    with_login = index.url.replace("//", "//me:p%40ss@")
    user.env["PIP_INDEX_URL"] = user.env["UV_DEFAULT_INDEX"] = NOWHERE
    flags = []
    if place in ("variable", "pip.conf"):
        user.make_environment(".venv", with_pip=True)
    if place == "variable":
        user.env["PIP_INDEX_URL"] = with_login
    elif place == "pip.conf":
        del user.env["PIP_INDEX_URL"]
        user.env["PIP_CONFIG_FILE"] = str(user.folder / "pip.conf")
        text = f"[global]\nindex_url = {NOWHERE}\n[install]\nindex-url = {with_login}/\n"
        (user.folder / "pip.conf").write_text(text)
    elif place == "netrc":
        user.env["UV_DEFAULT_INDEX"] = index.url
        (user.folder / "home").mkdir(exist_ok=True)
        (user.folder / "home/.netrc").write_text("machine 127.0.0.1 login me password p@ss\n")
    elif place == "flag":
        flags = ["-i", with_login]
    else:
        del user.env["UV_DEFAULT_INDEX"]
        url = with_login if place == "uv.toml" else index.url
        text = f'[[index]]\nname = "my-corp"\nurl = "{url}"\ndefault = true\n'
        (user.folder / "uv.toml").write_text(text)
        if place == "named":
            user.env |= {"UV_INDEX_MY_CORP_USERNAME": "me", "UV_INDEX_MY_CORP_PASSWORD": "p@ss"}
    output = user.install(*flags, "kernels")
    assert user.has() == {"kernels": "1.0"}
    kept = b"".join(path.read_bytes() for path in user.cache.rglob("*") if path.is_file())
    assert not re.search("p(@|%40)ss", output + kept.decode("latin-1"))


def test_a_wrong_login_and_an_unknown_source_are_named(user, index):
    fill_kernels(index)
    demand_login(index.host, "me:secret")
    assert "~/.netrc" in user.refusal("-i", index.url.replace("//", "//me:wrong@"), "kernels")
    assert "--source absent" in user.refusal("--source", "absent", "kernels")


def test_a_known_source_is_asked_only_when_it_is_named(user, index, other_host):
    fill_kernels(index)
    source = Index(other_host)
    source.add(gpu_wheel("kernels", "3.0", "6.0"))
    user.refusal("--source", "maker", "kernels")
    [folder] = user.cache.iterdir()
    (user.folder / "row.tsv").write_text(f"name\tprojects\turl\nmaker\tkernels\t{source.url}\n")
    user.run("wheelyard", "reference", "add", "--data", folder, "--table", "sources", "row.tsv")
    assert "only the source maker" in user.run("wheelyard", "pin", "--source", "maker", "kernels")
    assert "kernels 3.0" in user.install("--dry-run", "--source", "maker", "kernels")
    assert "kernels 1.0" in user.install("--dry-run", "kernels")


def test_pips_extra_index_is_judged_too_and_gets_no_other_login(user, index, other_host):
    index.add(make_wheel("plain"))
    demand_login(index.host, "me:secret")
    extra = Index(other_host)
    fill_kernels(extra)
    user.make_environment(".venv", with_pip=True)
    env = {
        "PIP_INDEX_URL": index.url.replace("//", "//me:secret@"),
        "PIP_EXTRA_INDEX_URL": extra.url,
    }
    user.install("plain", "kernels", env=env)
    assert user.has() == {"plain": "1.0", "kernels": "1.0"}
    assert not any("Authorization" in headers for headers in other_host.asked())


@pytest.mark.parametrize("variable", ["PIP_PROXY", "HTTP_PROXY"])
def test_a_proxy_is_used_for_the_index_alone(user, index, other_host, variable):
    fill_kernels(index)
    other_host.find = lambda url: index.host.find(urlsplit(url).path)
    user.install("kernels", env={variable: other_host.url})
    assert user.has() == {"kernels": "1.0"} and not index.host.seen
    assert all(url.startswith(index.host.url) for url, _ in other_host.seen)


def test_certificates_are_checked_as_pip_checks_them(user, start_secure):
    upstream = start_secure()
    upstream.publish(make_wheel("plain"))
    asked = ["--dry-run", "--index-url", upstream.url + "/simple", "plain"]
    assert "certificate" in user.refusal(*asked)
    for number, env in enumerate(
        [{"PIP_CERT": upstream.certificate}, {"PIP_TRUSTED_HOST": "127.0.0.1"}]
    ):
        user.install(*asked, env={**env, "XDG_CACHE_HOME": str(user.folder / f"cache{number}")})


def test_a_server_is_used_instead(user, start_server, index):
    server = start_server("--private")
    server.publish(make_wheel("plain"))
    env = {"WHEELYARD_URL": server.url, "WHEELYARD_TOKEN": server.admin}
    assert "--url ''" in user.refusal("--index-url", index.url, "plain", env=env)
    user.install("plain", env=env)
    assert user.has() == {"plain": "1.0"} and not user.cache.exists()


def test_the_environment_is_the_users(user, index):
    index.add(make_wheel("plain"))
    for name in ("active", "named"):
        user.make_environment(name)
    active = {"VIRTUAL_ENV": str(user.folder / "active")}
    user.install("--python", "named/bin/python", "plain", env=active)
    assert user.has("named") and not user.has("active")
    user.install("plain", env=active)
    assert user.has("active") and not user.has()
    user.run("sh", "-c", "mkdir below && cd below && wheelyard install -y plain")
    assert user.has()
    assert "no Python and no environment" in user.refusal("--python", "missing", "plain")


def test_without_an_environment_it_makes_one_and_never_takes_its_own(user, index):
    index.add(make_wheel("plain"))
    shutil.rmtree(user.folder / ".venv")
    own = "uv-cache/archive-v0/own"
    user.make_environment(own)
    (user.folder / "uv-cache/CACHEDIR.TAG").touch()
    (user.folder / own / "bin/wheelyard").symlink_to(user.commands / "wheelyard")
    user.env |= {
        "PATH": f"{user.folder / own}/bin:{user.commands}:/usr/bin",
        "UV": str(TOOLS / "uv"),
    }
    user.install("--dry-run", "plain")
    user.refusal("missing")
    assert not (user.folder / ".venv").exists() and list((user.folder / "tmp").iterdir()) == []
    assert ". .venv/bin/activate" in user.install("plain")
    assert user.has() == {"plain": "1.0"} and user.has(own) == {}


def test_it_has_every_option_of_the_installer(user, server):
    Path(user.folder, "install.py").write_text(server.get("/install.py").text)
    helps = [user.run(sys.executable, "install.py", "-h"), user.run("wheelyard", "install", "-h")]
    theirs, own = (set(re.findall(r"(?m)^  (?:-\w.*?, )?(--[\w-]+)", text)) for text in helps)
    assert "--dry-run" in theirs and theirs - own == {"--help", "--guard"}
    assert own - theirs == {"--index-url", "--source", "--url"}
