"""Runs the manual's commands as they are written, but on a free port. Checks links and terms."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.clients import Clients
from tests.support.command_line import FOR_PASCAL, User
from tests.support.installer import Installer
from tests.support.server import RELEASE, ROOT
from tests.support.stacks import fill_index

ADDRESS = "http://127.0.0.1:8080"
SERVERS = ("make run", "wheelyard demo", "wheelyard serve")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

# Keys of the API that mean what a reader who knows pip expects, or that another standard defines.
PLAIN_KEYS = """
    abi advisories api-version arch arches build builds built bundles bytes cause code commands
    commit content count created cure date deleted description detail discarded dockerfile downloads
    environment errors expired expires extras facts failing failure failures fetched filename files
    findings forgotten gpus hashes id index_url install labels last last_download last_used macos
    matches message meta name names next notes offline path pip platform private project projects
    promoted public publishers pylock python reason ref repository require requirement requirements
    requires_python revoked selectors settings sha256 sha256_digest size stages success system text
    title token tokens type uploaded upstreams url urls uv version versions views warning warnings
    workflow
"""


@contextmanager
def serving(command, env):
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command.split(), cwd=ROOT, env=env, **options) as process:
        try:
            yield next(line for line in process.stdout if line.startswith("Listening")).split()[-1]
        finally:
            os.killpg(process.pid, signal.SIGINT)
            process.communicate()


def follow(page, clients, env, url=ADDRESS):
    """A server's block ends the one before. The other blocks share one shell's variables."""
    env = {**clients.env, **env, "WHEELYARD_LISTEN": "127.0.0.1:0"}
    env["PATH"] = f"{RELEASE.parent}:{env['PATH']}"
    said = []
    with ExitStack() as server:
        for kind, block in re.findall(r"```(sh|console)\n(.*?)\n```", page.read_text(), re.S):
            if block.startswith("make wheel"):  # tests/wheel covers it.
                continue
            if block in SERVERS:
                server.close()
                url = server.enter_context(serving(block, env))
            else:
                lines = block.replace(ADDRESS, url).splitlines()
                shown = [line for line in lines if kind == "console" and line[:2] != "$ "]
                commands = [line.removeprefix("$ ") for line in lines if line not in shown]
                script = "\n".join(["touch .state; . ./.state", *commands, "export -p >.state"])
                said.append(clients.run("bash", "-e", "-o", "pipefail", "-c", script, env=env))
                assert set(shown) <= set(said[-1].splitlines()), said[-1]
    return said


def test_the_readme(index, tmp_path):
    fill_index(index)
    user = User(RELEASE, tmp_path, index.url)
    user.make_environment(".venv", with_pip=True)
    (tmp_path / ".state").write_text(". .venv/bin/activate")
    env = {"WHEELYARD_DATA": str(tmp_path / "data")}
    alone, with_server = follow(ROOT / "README.md", user, env)
    assert "torch 2.7.1" in alone and "'import torchvision' works" in alone
    assert "installed already" in with_server and "satisfied: torch" in with_server
    assert user.has() == FOR_PASCAL


def test_the_guide_to_uv(cache, index, tmp_path):
    fill_index(index)
    user = User(RELEASE, tmp_path, index.url)
    page = ROOT / "docs/guides/uv.md"
    _, pinned, with_pins, _ = follow(page, user, {}, cache.url)
    assert re.search("constraint-dependencies = .*", page.read_text())[0] in pinned
    assert "torch==2.7.1" in with_pins and user.has() == FOR_PASCAL
    assert cache.url in (tmp_path / "uv.lock").read_text()
    assert "constraint" not in (tmp_path / "uv.lock").read_text()


def test_the_guide_to_docker(cache, index, tmp_path):
    fill_index(index)
    user = User(RELEASE, tmp_path, index.url)
    shutil.rmtree(tmp_path / ".venv")
    page = ROOT / "docs/guides/docker.md"
    follow(page, user, {}, cache.url)
    assert user.has() == FOR_PASCAL
    user.make_environment("image", with_pip=True)
    user.run("sh", "-c", "image/bin/" + re.search("(?m)^RUN (.*)", page.read_text())[1])
    assert user.has("image") == FOR_PASCAL


@pytest.mark.parametrize("toolkit", ["", "10.2", "13.0"])
def test_the_tutorial(server, tmp_path, toolkit):
    installer = Installer(server, Clients(tmp_path, "http://127.0.0.1:1/"))
    if toolkit:
        installer.stand_in(
            "nvcc", f"echo 'Cuda compilation tools, release {toolkit}, V{toolkit}.1'"
        )
    said = follow(
        ROOT / "docs/tutorial.md", installer.clients, {**installer.env, "TMPDIR": str(tmp_path)}
    )
    assert re.search(r"hello_gpu\S+ +stable +yes", said[3]) and len(said) == 5
    assert (tmp_path / "home/.local/share/wheelyard/catalog.sqlite").exists()
    assert not list(tmp_path.glob("wheelyard-*")), "the demo removes its data"


def test_the_examples_of_the_api(clients, tmp_path):
    create = "wheelyard token create --scope admin --data $(dirname */catalog.sqlite)"
    (tmp_path / ".state").write_text(f"export TOKEN=$({create})")
    said = follow(ROOT / "docs/reference/api.md", clients, {"TMPDIR": str(tmp_path)})
    assert '"status":"yanked"' in said[-1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
        assert not anchor or anchor in anchors, (path, anchor)


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def test_the_glossary_has_every_term_of_the_api(server):
    schemas = list(objects_in(server.api("GET", "openapi.json")))
    keys = {key for schema in schemas for key in schema.get("properties", {})}
    values = {value for schema in schemas for value in schema.get("enum", []) if value}
    media_types = {value for value in values if "/" in value}
    glossary = (ROOT / "docs/reference/glossary.md").read_text()
    explained, plain = set(re.findall(r"`([^`]+)`", glossary)), set(PLAIN_KEYS.split())
    assert "jit" in values and plain <= keys
    assert values - media_types - explained == set()
    assert keys - plain - explained == set()
