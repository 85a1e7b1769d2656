"""Runs the commands of the workflows in deploy/ci/ on a project that builds without a download."""

import os
import re
import shutil
import sys

import pytest
import yaml

from tests.support.clients import Clients, installed_mark
from tests.support.issuer import Issuer
from tests.support.server import ROOT
from tests.support.upstream import Answer, GitHub
from tests.support.wheels import make_wheel

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
from pathlib import Path
from wheels import make_wheel

def build_wheel(folder, *_, **__):
    dist = make_wheel(mark="fresh")
    Path(folder, dist.filename).write_bytes(dist.data)
    return dist.filename
"""


def test_the_job_publishes_what_it_builds(server, clients):
    (clients.folder / "pyproject.toml").write_text(PYPROJECT)
    (clients.folder / "backend.py").write_text(BACKEND)
    os.symlink(ROOT / "tests/support/wheels.py", clients.folder / "wheels.py")
    context = {
        "vars.WHEELYARD_URL": server.url + "/",
        "secrets.WHEELYARD_TOKEN": server.token("upload", "demo"),
    }
    workflow = yaml.safe_load((ROOT / "deploy/ci/publish.yml").read_text())
    for step in workflow["jobs"]["publish"]["steps"]:
        variables = {
            name: re.sub(r"\$\{\{ (\S+) }}", lambda found: context[found[1]], value)
            for name, value in step.get("env", {}).items()
        }
        if "run" in step:
            clients.run("bash", "-e", "-c", step["run"], env=variables)

    [build] = server.api("GET", "builds")["builds"]
    assert build["built"]
    clients.run("pip", "install", "--target", "target", "demo")
    assert installed_mark(clients.folder / "target", "demo") == "fresh"


MATRIX_BACKEND = """
import os
from pathlib import Path
from wheels import make_wheel

def build_wheel(folder, *_, **__):
    cuda = os.environ["CUDA_VERSION"]
    needs = [f"Requires-Dist: nvidia-cuda-runtime-cu{cuda[:2]}=={cuda}.0; python_version < '3'"]
    dist = make_wheel(mark=cuda, headers=needs)
    Path(folder, dist.filename).write_bytes(dist.data)
    return dist.filename
"""
CHECK = """
import os, unittest, demo

class Test(unittest.TestCase):
    def test_mark(self):
        self.assertEqual(demo.MARK, os.environ[%r])
"""


class Runner:
    """Gives each job a new folder, and stands in for the actions that move files."""

    def __init__(self, server, issuer, folder, check):
        self.server, self.issuer, self.folder, self.check = server, issuer, folder, check
        self.workflow = yaml.safe_load((ROOT / "deploy/ci/release.yml").read_text())

    def use(self, action, options, folder):
        if "checkout" in action:
            (folder / "pyproject.toml").write_text(PYPROJECT)
            (folder / "backend.py").write_text(MATRIX_BACKEND)
            shutil.copy(ROOT / "tests/support/wheels.py", folder)
            (folder / "tests").mkdir()
            (folder / "tests/test_demo.py").write_text(self.check)
        elif "upload-artifact" in action:
            shutil.copytree(folder / options["path"], self.folder / "artifacts" / options["name"])
        elif "download-artifact" in action:
            shutil.copytree(self.folder / "artifacts", folder / options["path"])

    def run_once(self, name, cuda):
        job, clients = self.workflow["jobs"][name], Clients(self.folder / f"{name}{cuda}", "")
        context = {"vars.WHEELYARD_URL": self.server.url, "vars.WHEELYARD_PROJECT": "demo"}
        context |= {"github.run_id": "7", "matrix.cuda": cuda}

        def expand(values):
            pattern = r"\$\{\{ (\S+) }}"
            return {k: re.sub(pattern, lambda m: context[m[1]], v) for k, v in values.items()}

        clients.folder.mkdir()
        clients.env |= dict.fromkeys(("SSL_CERT_FILE", "CURL_CA_BUNDLE"), self.server.certificate)
        clients.env |= {"UV_DEFAULT_INDEX": f"{self.server.url}/simple/", "GITHUB_REF_NAME": "v1.0"}
        variables = expand(self.workflow["env"])
        # Each job has another Python of its own, so the workflow must name one for all.
        assert re.fullmatch(r"3\.\d+", variables["UV_PYTHON"])
        clients.env |= variables | {"UV_PYTHON": f"3.{sys.version_info.minor}"}
        if job.get("permissions", {}).get("id-token"):
            clients.env |= self.issuer.job_environment()
        for step in job["steps"]:
            self.use(step.get("uses", ""), expand(step.get("with", {})), clients.folder)
            if "run" in step:
                clients.run("bash", "-e", "-c", step["run"], env=expand(step.get("env", {})))

    def run(self, name):
        strategy = self.workflow["jobs"][name].get("strategy", {"matrix": {"cuda": [""]}})
        for cuda in strategy["matrix"]["cuda"]:
            self.run_once(name, cuda)


@pytest.mark.parametrize("passes", [True, False])
def test_a_matrix_is_staged_tested_and_then_promoted_or_discarded(
    start_secure, host, tmp_path, passes
):
    server, issuer = start_secure(), Issuer(host)
    issuer.audience = server.get("/_/oidc/audience").json()["audience"]
    issuer.trust(server)
    runner = Runner(server, issuer, tmp_path, CHECK % ("CUDA_VERSION" if passes else "STAGE"))
    runner.run("build")
    runner.run("stage")
    assert len(server.api("GET", "builds?stage=run-7")["builds"]) == 2
    assert server.get("/simple/demo/").status_code == 404
    if passes:
        runner.run("test")
    else:
        with pytest.raises(AssertionError, match="FAILED"):
            runner.run("test")
    runner.run("promote" if passes else "discard")
    released = sorted(build["cuda"] for build in server.api("GET", "builds")["builds"])
    assert released == (["11.8", "12.6"] if passes else [])
    assert server.api("GET", "stages") == {"stages": []}


def test_one_exchange_publishes_twins_from_gitlab(start_secure, host, tmp_path):
    server, issuer = start_secure("--oidc-audience", "wheelyard:lab"), Issuer(host, "gitlab")
    issuer.audience = "wheelyard:lab"
    issuer.trust(server)
    twins = [
        make_wheel(mark=v, headers=[f"Requires-Dist: nvidia-cublas-cu{v}"]) for v in ("11", "12")
    ]
    for twin in twins:
        twin.save(tmp_path / "dist")
    [block] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/reference/teams.md").read_text(), re.S)
    job = yaml.safe_load(block.replace("https://HOST", server.url))["publish"]
    env = {name: issuer.token(aud=token["aud"]) for name, token in job["id_tokens"].items()}
    env |= dict.fromkeys(("SSL_CERT_FILE", "CURL_CA_BUNDLE"), server.certificate)
    script = "\n".join(job["script"])
    Clients(tmp_path, f"{server.url}/simple/").run(
        "bash", "-eo", "pipefail", "-c", script, env={"GITLAB_CI": "true", **env}
    )
    builds = server.api("GET", "builds")["builds"]
    assert {build["sha256"] for build in builds} == {twin.sha256 for twin in twins}
    assert [build["publisher"]["kind"] for build in builds] == ["gitlab"] * 2


@pytest.mark.parametrize("is_down", [False, True])
def test_the_index_is_exported_after_a_partial_sync(program, host, tmp_path, is_down):
    github, good = GitHub(host, host), make_wheel(version="2")
    github.release("v1", make_wheel("other").named("demo-1.0-py3-none-any.whl"), has_hash=False)
    github.release("v2", good, has_hash=False)
    if is_down:
        host.answers.update(dict.fromkeys(host.answers, Answer(status=500)))
    (tmp_path / "build").mkdir()
    os.symlink(program, tmp_path / "build/wheelyard")
    steps = yaml.safe_load((ROOT / "deploy/ci/index.yml").read_text())["jobs"]["index"]["steps"]
    scripts = {step.get("name"): step.get("run") for step in steps}
    env = {"RELEASES": github.url, "WHEELYARD_UPSTREAM_TOKEN": "x", "SITE": "https://demo.example"}
    clients = Clients(tmp_path, "http://127.0.0.1:1/")
    synced = clients.attempt("bash", "-e", "-c", scripts["Sync"], env=env)
    assert synced.returncode == is_down, synced.stdout
    if not is_down:
        assert "::warning::" in synced.stdout
        clients.run("bash", "-e", "-c", scripts["Export"], env=env)
        assert good.sha256 in (tmp_path / "site/simple/demo/index.html").read_text()
