"""Project files and locks become requirements, or are refused by their name."""

import pytest
from packaging.requirements import Requirement

from tests.support.clients import Clients
from tests.support.stacks import synced
from tests.support.wheels import make_wheel

PROJECT = """\ufeff# “Ours”\r
[project]
name = "app"
version = "1.0"
description = \"\"\"It’s "quoted" \\
    and “typographic”\"\"\"
requires-python = ">=3.9"
dependencies = [
    "top[more]>=1",  # a comment
    'windows; sys_platform == "win32"',
]
optional-dependencies = { gpu = ["kernels"], all = ["app[gpu]"] }

[dependency-groups]
dev = ["tool"]
"""
POETRY = "[tool.poetry.dependencies]\npython = '^3.9'\n"
VIEW = ["--view", "cp311/platform=linux/arch=x86_64"]


def read(server, filename, text, **more):
    fields = {"filename": filename, "text": text, **more}
    return server.request("POST", "/api/v1/requirements", json=fields)


def lines(server, filename, text, **more):
    response = read(server, filename, text, **more)
    assert response.status_code == 200, response.text
    return response.json()["lines"]


def names_on(system, all_lines):
    parsed = [Requirement(line.partition(" --hash")[0]) for line in all_lines]
    world = {"sys_platform": system, "extra": ""}
    return {one.name for one in parsed if not one.marker or one.marker.evaluate(world)}


def test_a_project_gives_its_dependencies(server):
    usual = ["top[more]>=1", 'windows; sys_platform == "win32"']
    assert lines(server, "C:\\app\\pyproject.toml", PROJECT) == usual
    assert lines(server, "pyproject.toml", PROJECT, extras=["all"]) == [*usual, "kernels"]
    table = """a = "^1.2.3"\nb = "^0.2"\nc = "~1.2.3"\nd = "*"\ne = "1.5"
        f = { version = ">=1, <3", extras = ["x"] }\ng = { version = "1", optional = true }"""
    assert lines(server, "pyproject.toml", POETRY + table) == [
        *("a>=1.2.3,<2", "b>=0.2,<0.3", "c>=1.2.3,<1.3", "d", "e==1.5", "f[x]>=1,<3")
    ]


@pytest.mark.parametrize("lock", ["uv.lock", "poetry.lock", "pylock.toml"])
def test_a_lock_gives_pins_that_pip_installs(server, tmp_path, lock):
    requires = {"top": ['more; extra == "more"', "shared"], "windows": ["shared", "below"]}
    for name in ("top", "more", "shared", "windows", "below", "kernels", "tool"):
        headers = [f"Requires-Dist: {line}" for line in requires.get(name, [])]
        server.publish(make_wheel(name, headers=[*headers, "Provides-Extra: more"]))
    clients = Clients(tmp_path, f"{server.url}/simple/")
    source = f'[[tool.poetry.source]]\nname = "yard"\nurl = "{server.url}/simple/"\n'
    project = PROJECT.lstrip("\ufeff").replace(', all = ["app[gpu]"]', "")
    (clients.folder / "pyproject.toml").write_text(project + source)
    compile_it = ["uv", "pip", "compile", "--universal", "pyproject.toml", "-o", lock]
    clients.run(*(compile_it if lock == "pylock.toml" else [lock.split(".")[0], "lock"]))
    text = (clients.folder / lock).read_text()
    pins = lines(server, lock, text)
    assert all("==1.0" in line and " --hash=sha256:" in line for line in pins)
    assert names_on("linux", pins) == {"top", "more", "shared"}
    assert names_on("win32", pins) == {"top", "more", "shared", "windows", "below"}
    assert lines(server, "copy.txt", text) == pins
    if lock != "pylock.toml":
        assert "kernels" in names_on("linux", lines(server, lock, text, extras=["gpu"]))
    (clients.folder / "pins.txt").write_text("\n".join(pins))
    target = clients.new_folder()
    clients.run("pip", "install", "--target", target, "-r", "pins.txt")
    assert len(list(target.glob("*.dist-info"))) == 3


@pytest.mark.parametrize(
    ("filename", "text", "words"),
    [
        ("environment.yml", "name: x\n", "conda"),
        ("Pipfile", "[packages]\n", "Pipenv"),
        ("setup.py", "import setuptools\n", "setuptools"),
        ("pdm.lock", "", "PDM"),
        ("pyproject.toml", "[project]\nname = x\n", "line 2 is not TOML"),
        ("pyproject.toml", '[project]\n# ours\rdependencies = ["a"]', "CR alone"),
        ("pyproject.toml", "a = " + "[" * 99, "nests"),
        ("pyproject.toml", '[project]\ndynamic = ["dependencies"]', "does not list"),
        ("pyproject.toml", '[project]\ndependencies = ["a --index-url x"]', "not a requirement"),
        ("pyproject.toml", PROJECT + '[tool.uv.sources]\ntop = { git = "x" }', "top from a place"),
        ("pyproject.toml", PROJECT + '[[tool.uv.index]]\nurl = "http://x.test/"', "index of its"),
        ("pyproject.toml", POETRY + 'a = "1 || 2"', "poetry export"),
        ("poetry.lock", '[[package]]\nname = "a"\nversion = "1"', "pins are not enough"),
        ("pylock.toml", 'lock-version = "1.0"\n[[packages]]\nname = "a"\nvcs = {}', "not enough"),
        ("uv.lock", "version = 1", "pins are not enough"),
    ],
)
def test_what_lines_cannot_say_is_refused(server, filename, text, words):
    response = read(server, filename, text)
    assert response.status_code == 400
    assert response.json()["detail"].startswith(filename) and words in response.json()["detail"]


def test_a_sync_follows_included_files(cache, index, tmp_path):
    for name, version in (("a", "1.0"), ("b", "1.0"), ("b", "2.0"), ("c", "1.0"), ("d", "1.0")):
        index.add(make_wheel(name, version))
    (tmp_path / "more").mkdir()
    (tmp_path / "all.txt").write_text("-r more/base.txt  # ours\na\n")
    (tmp_path / "more/base.txt").write_text("b\n--constraint=bounds.txt\n-r ../all.txt\n")
    (tmp_path / "more/bounds.txt").write_text("b<2\nc==1.0\n")
    (tmp_path / "pyproject.toml").write_text('[project]\ndependencies = ["d"]\n')
    files = ["-r", tmp_path / "all.txt", "-r", tmp_path / "pyproject.toml"]
    result = cache.command("upstream", "sync", *files, *VIEW)
    assert result.returncode == 0, result.stderr
    assert sorted(synced(cache)) == [("a", "1.0"), ("b", "1.0"), ("d", "1.0")]


@pytest.mark.parametrize("line", ["-r absent.txt", "-e .", "b @ file:///b.zip", "--no-binary a"])
def test_a_sync_fails_on_a_line_that_it_cannot_obey(cache, index, tmp_path, line):
    index.add(make_wheel("a"))
    (tmp_path / "all.txt").write_text(f"a\n{line}\n")
    result = cache.command("upstream", "sync", "-r", tmp_path / "all.txt", *VIEW)
    assert result.returncode == 1 and line.split()[-1] in result.stderr
    fields = {"require": f"a\n{line}"}
    refusal = cache.request("POST", "/api/v1/upstreams/default/sync", cache.admin, json=fields)
    assert refusal.status_code == 400 and line in refusal.json()["detail"]
