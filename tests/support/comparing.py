"""The installer's plan beside the plain resolver's, from dry runs into the user's .venv."""

import json
import re
import shlex
import subprocess

from packaging.utils import canonicalize_name

from tests.support.command_line import User
from tests.support.recording import release_of

Versions = dict[str, str]
MAX_REFUSAL_LINES = 5


def plain_plan(user: User, tool: str, *arguments: str) -> Versions | None:
    """None if the resolver finds none."""
    if tool == "uv":
        done = user.attempt("uv", "pip", "install", "--dry-run", *arguments)
        releases = re.findall(r"(?m)^ \+ (\S+)==(\S+)", done.stdout)
    else:
        pip = [".venv/bin/python", "-m", "pip", "install", "--dry-run", "--report=report.json"]
        done = user.attempt(*pip, *arguments)
        items = [] if done.returncode else report_of(user)
        releases = [(item["metadata"]["name"], item["metadata"]["version"]) for item in items]
    if done.returncode:
        return None
    return {canonicalize_name(name): version for name, version in releases}


def report_of(user: User) -> list[dict[str, dict[str, str]]]:
    return list(json.loads((user.folder / "report.json").read_text())["install"])


def run_installer(user: User, url: str | None, *arguments: str) -> subprocess.CompletedProcess[str]:
    """That of the server at the URL, or else `wheelyard install` with no server."""
    if not url:
        return user.attempt("wheelyard", "install", *arguments)
    words = shlex.join(["--python", ".venv/bin/python", *arguments])
    return user.attempt("sh", "-c", f"curl -fsS {url}/install.sh | sh -s -- {words}")


def plan_in(output: str) -> Versions:
    """Of a verbose run. It names a file, or else a release."""
    members = re.findall(r"(?m)^(?:Best build|With it): (\S+) (\S+)", output)
    return dict(release_of(one) if then.startswith("(") else (one, then) for one, then in members)


def explained_in(output: str) -> Versions:
    """The releases of which the plan says why they are not the newest."""
    return dict(re.findall(r"(?m)^(\S+) (\S+), not \S+: \S", output))


def plain_plan_held_to(user: User, tool: str, held: Versions, *arguments: str) -> Versions | None:
    (user.folder / "held.txt").write_text("".join(f"{n}=={v}\n" for n, v in held.items()))
    return plain_plan(user, tool, "-c", "held.txt", *arguments)


def check_refusal(done: subprocess.CompletedProcess[str], cause: str) -> None:
    """Of a run that is not verbose."""
    assert done.returncode == 1 and done.stdout.startswith("wheelyard: "), done.stdout
    assert re.search(cause, done.stdout), done.stdout
    assert len(done.stdout.splitlines()) <= MAX_REFUSAL_LINES, done.stdout
