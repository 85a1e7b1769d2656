"""The real jobs, and how one is run on the recorded index."""

import json
import re
import tempfile
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.real.labels import table
from tests.support.clients import Clients
from tests.support.recorded_index import RecordedIndex
from tests.support.server import ROOT

JOBS = {job["job"]: job for job in table(ROOT / "tests/data/jobs.tsv")}
SYSTEM = "platform=linux arch=x86_64 python=3.11 glibc=2.36"


def pins(text):
    return re.findall(r"(\S+)==(\S+)", text)


def versions_of(releases):
    return {canonicalize_name(name): Version(version) for name, version in releases}


def run_client(job, tool, folder, url):
    """The versions, and the output. Only small jobs install; the others stop at the resolution."""
    clients, result = Clients(folder, url), folder / "result"
    (folder / "wanted.txt").write_text(job["requirements"].replace(" ", "\n"))
    if job["installs"]:
        command = [*{"pip": ["pip"], "uv": ["uv", "pip"]}[tool], "install", "--no-compile"]
        command += ["--target", result, "-r"]
    elif tool == "pip":
        command = ["pip", "install", "--dry-run", "--ignore-installed", "--report", result, "-r"]
    else:
        command = ["uv", "pip", "compile", "--no-annotate", "--no-header", "-o", result]
    done = clients.attempt(*command, "wanted.txt")
    if done.returncode:
        return None, done.stdout
    if job["installs"]:
        releases = [(found.name, found.version) for found in distributions(path=[str(result)])]
    elif tool == "pip":
        items = [item["metadata"] for item in json.loads(result.read_text())["install"]]
        releases = [(item["name"], item["version"]) for item in items]
    else:
        releases = pins(result.read_text())
    return versions_of(releases), done.stdout


def projects_of(job):
    return [Requirement(line).name for line in job["requirements"].split()]


def on_recorded_index(work, projects, sdists=(), may_stray=False):
    """Repeats the work, from nothing, until the index had all that it was asked for."""
    for _ in range(20):
        with RecordedIndex(projects, sdists) as index, tempfile.TemporaryDirectory() as folder:
            result = work(Path(folder), f"{index.url}/simple/")
            if index.complete():
                assert may_stray or not index.refused, result
                return result, index.sent
    raise AssertionError(f"it goes on asking for more: {list(index.missed)}")


def on_index_for(job, work):
    # An extension need not require its torch, nor an sdist what builds it.
    projects = [*projects_of(job), "torch", "setuptools", "wheel"]
    return on_recorded_index(work, projects, job["sdist"].split())
