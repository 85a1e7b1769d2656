"""Real jobs, each on a cold server, through the machine's view, with plain pip and uv.

The right results are model-labelled, from the wheels' metadata and binaries and without wheelyard,
for Python 3.11 on Linux x86-64. `plain_uv` is `same` where all that uv takes without a view fits.
"""

import functools
import re
from contextlib import suppress
from dataclasses import dataclass

import pytest
from packaging.tags import sys_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from tests.real.jobs import (
    on_index_for,
    on_recorded_index,
    pins,
    projects_of,
    run_client,
    versions_of,
)
from tests.real.labels import table
from tests.support.clients import Clients
from tests.support.cold import PROJECT, new_server
from tests.support.pages import BROWSER_ACCEPT
from tests.support.recorded_index import files_of, path_of
from tests.support.server import ROOT

JOBS = {j["job"]: j for j in table(ROOT / "tests/data/jobs.tsv") if j["by_view"] == "yes"}
TOOLS = ["uv", "pip"]
TAGS = {tag: -place for place, tag in enumerate(sys_tags())}
NO_SOLUTION = "No solution found|No matching distribution found|ResolutionImpossible"


@dataclass
class Outcome:
    # None if the client failed.
    versions: dict[str, Version] | None
    output: str
    # Bytes that the index sent, by path.
    sent: dict[str, int]

    def files(self):
        found = (file_taken(*release) for release in (self.versions or {}).items())
        return [file for file in found if file]

    def installed_bytes(self):
        return sum(file.size for file in self.files())

    def fetched_bytes(self):
        """With the downloads that an install would add to the resolution."""
        lacking = [file for file in self.files() if self.sent.get(path_of(file), 0) < file.size]
        return sum(self.sent.values()) + sum(file.size for file in lacking)


def file_taken(project, version):
    """The release's wheel that pip prefers here, if it has one."""
    ranked = []
    for file in files_of(project):
        with suppress(InvalidWheelFilename):
            _, own, build, tags = parse_wheel_filename(file.filename)
            if own == version:
                ranked += [(TAGS[tag], build, file) for tag in tags if tag in TAGS]
    return max(ranked)[2] if ranked else None


def through_view(job, tool, folder, url):
    view = "/" + job["machine"].replace(" ", "/")
    with new_server("--upstream", url) as server:
        versions, output = run_client(job, tool, folder, f"{server.url}{view}/simple/")
        # What the page leaves out, no client can tell of. A browser is told.
        for project in projects_of(job) if job["cause"] else []:
            page = server.get(f"{view}/simple/{project}/", headers={"Accept": BROWSER_ACCEPT})
            output += re.sub(r"<[^>]*>", "", page.text)
    return versions, output


@functools.cache
def outcome(name, tool, way=through_view):
    job = JOBS[name]
    work = functools.partial(way, job, tool)
    (versions, output), sent = on_index_for(job, work)
    return Outcome(versions, output, sent)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("name", JOBS)
def test_a_job_is_right_the_first_time(name, tool):
    job, got = JOBS[name], outcome(name, tool)
    fetched, installed = got.fetched_bytes() / 1e6, got.installed_bytes() / 1e6
    print(f"\n{name}, {tool}: {fetched:,.0f} MB fetched for {installed:,.0f} MB")
    for path, size in got.sent.items():
        if size > 2e7 and path not in map(path_of, got.files()):
            print(f"  {size / 1e6:,.0f} MB of {path}, which is not installed")
    if job["right"] == "refusal":
        assert got.versions is None and re.search(NO_SOLUTION, got.output), got.output
        assert re.search(job["cause"], got.output.replace("-", " ")), got.output
        return
    assert got.versions, got.output
    right = versions_of(pins(job["right"]))
    assert {project: got.versions.get(project) for project in right} == right, got.output
    if job["plain_uv"] == "same":
        assert got.versions == outcome(name, "uv", run_client).versions


@pytest.mark.parametrize("tool", TOOLS)
def test_little_more_is_fetched_than_is_installed(tool):
    outcomes = [outcome(name, tool) for name in JOBS]
    fetched = sum(got.fetched_bytes() for got in outcomes)
    installed = sum(got.installed_bytes() for got in outcomes)
    print(f"\n{tool}: {fetched / 1e9:.2f} GB fetched for {installed / 1e9:.2f} GB")
    assert installed <= fetched <= 1.25 * installed


@pytest.mark.parametrize("tool", TOOLS)
def test_a_project_without_a_gpu_costs_no_extra_download(tool):
    """Only the directories of its zips may be read besides."""
    got = outcome("no-gpu-code", tool)
    fetched = sum(size for path, size in got.sent.items() if path.endswith(".whl"))
    assert 0 < got.installed_bytes() <= fetched <= 1.02 * got.installed_bytes()


def test_one_lock_of_torch_serves_a_gtx_1080_and_an_h100():
    """Later releases have wheels for macOS, Windows and Arm, but none for the GTX 1080."""

    def lock(folder, url):
        (folder / "pyproject.toml").write_text(PROJECT.format("torch"))
        with new_server("--upstream", url) as server:
            clients = Clients(folder, f"{server.url}/gpu=gtx-1080,h100/simple/")
            done = clients.attempt("uv", "lock")
            if done.returncode == 0:
                done = clients.attempt("uv", "sync", "--frozen", "--dry-run")
        return done

    done, _ = on_recorded_index(lock, ["torch"])
    assert done.returncode == 0 and "+ torch==2.7.1" in done.stdout, done.stdout
