"""Real projects' requirements files: the installer's plan against plain uv's, on one warm server.

PROJECT_FILES names a folder of *.txt and */pyproject.toml, by default .cache/wheels/projects.
Plain uv must resolve each from wheels alone, with no other index, URL or local path.
"""

import os
import re
from pathlib import Path

import pytest
import tomllib
from packaging.requirements import Requirement

from tests.real.downloads import CACHE
from tests.support import comparing
from tests.support.cold import new_server
from tests.support.command_line import User
from tests.support.recorded_index import RecordedIndex

FOLDER = Path(os.environ.get("PROJECT_FILES", CACHE / "projects")).resolve()
FILES = sorted([*FOLDER.glob("*.txt"), *FOLDER.glob("*/pyproject.toml")])
NEW_GPU = "NVIDIA H100 80GB HBM3, 9.0, 595.45.04"
OLD_GPU = "NVIDIA GeForce GTX 1080, 6.1, 535.183.01"
NEWEST_FOR_OLD_GPU = "2.7.1"

pytestmark = [
    pytest.mark.skipif(not FILES, reason=f"others' files are not committed: put some in {FOLDER}"),
    pytest.mark.parametrize("path", FILES, ids=lambda path: path.relative_to(FOLDER).parts[0]),
]


def projects_in(path):
    if path.suffix == ".toml":
        lines = tomllib.loads(path.read_text())["project"]["dependencies"]
    else:
        lines = [re.sub(r"(^|\s)#.*", "", line) for line in path.read_text().splitlines()]
    return [Requirement(line).name for line in lines if line.strip()]


@pytest.fixture(scope="module")
def index():
    with RecordedIndex(["torch", *(name for path in FILES for name in projects_in(path))]) as index:
        yield index


@pytest.fixture(scope="module")
def url(index):
    with new_server("--upstream", f"{index.url}/simple/") as server:
        yield server.url


@pytest.fixture(scope="module")
def user(program, index, tmp_path_factory):
    return User(program, tmp_path_factory.mktemp("user"), f"{index.url}/simple/")


def settled(index, work, *arguments):
    """Repeats the work until nothing had to be recorded for it."""
    for _ in range(20):
        missed, result = len(index.missed), work(*arguments)
        index.complete()
        if len(index.missed) == missed:
            return result
    raise AssertionError(f"it goes on asking for more: {list(index.missed)[missed:]}")


def plans(index, url, user, gpu, path):
    """Plain uv's, and the installer's run."""
    user.report_gpus(gpu)
    plain = settled(index, comparing.plain_plan, user, "uv", "-r", str(path))
    assert plain, f"plain uv does not resolve it; the index refused {index.refused}"
    arguments = ["--dry-run", "--verbose", "-r", str(path)]
    return plain, settled(index, comparing.run_installer, user, url, *arguments)


def test_where_all_fits_the_plan_is_plain_uvs(index, url, user, path):
    plain, done = plans(index, url, user, NEW_GPU, path)
    assert done.returncode == 0, done.stdout
    assert comparing.plan_in(done.stdout) == plain, done.stdout


def test_on_an_old_gpu_the_plan_differs_only_where_it_says_why(index, url, user, path):
    plain, done = plans(index, url, user, OLD_GPU, path)
    arguments = ["-r", str(path)]
    if done.returncode:
        done = comparing.run_installer(user, url, "--dry-run", *arguments)
        print(f"\n{done.stdout}")
        comparing.check_refusal(done, r"no code|driver \d")
        (user.folder / "old.txt").write_text(f"torch<={NEWEST_FOR_OLD_GPU}")
        assert not settled(index, comparing.plain_plan, user, "uv", "-c", "old.txt", *arguments)
        return
    plan, held = comparing.plan_in(done.stdout), comparing.explained_in(done.stdout)
    print("\nthe same" if plan == plain else f"\nheld to {held}")
    expected = settled(index, comparing.plain_plan_held_to, user, "uv", held, *arguments)
    assert plan == expected, done.stdout
    if "torch" in held:  # No older than it must be.
        wanted = {"torch": NEWEST_FOR_OLD_GPU}
        fits = settled(index, comparing.plain_plan_held_to, user, "uv", wanted, *arguments)
        assert plan["torch"] == NEWEST_FOR_OLD_GPU or not fits, done.stdout
