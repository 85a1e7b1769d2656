"""`wheelyard audit`, on locks that the real tools wrote."""

import pytest

from tests.support.server import run_program
from tests.support.wheels import make_wheel

NAMES = ["good", "shaky", "pulled", "removed"]
PROJECT = """
[project]
name = "app"
version = "1.0"
requires-python = ">=3.9"
dependencies = {names}

[tool.pdm]
distribution = false

[[tool.poetry.source]]
name = "yard"
url = "{url}/simple/"
priority = "primary"
"""
COMPILE = ["uv", "pip", "compile", "pyproject.toml", "--generate-hashes", "-o"]
LOCKERS = {
    "uv.lock": ["uv", "lock"],
    "poetry.lock": ["poetry", "lock"],
    "pdm.lock": ["pdm", "lock"],
    "pylock.toml": [*COMPILE, "pylock.toml"],
    "requirements.txt": [*COMPILE, "requirements.txt"],
}


def requirements(folder, *dists, encoding="utf-8"):
    path = folder / "requirements.txt"
    path.write_text("".join(f"demo --hash=sha256:{d.sha256}\r\n" for d in dists), encoding)
    return path


@pytest.mark.parametrize("lock", LOCKERS)
def test_a_real_lock_is_clean_until_its_builds_are_withdrawn(server, clients, program, lock):
    good, shaky, pulled, removed = (server.publish(make_wheel(name)) for name in NAMES)
    (clients.folder / "pyproject.toml").write_text(PROJECT.format(names=NAMES, url=server.url))
    clients.run(*LOCKERS[lock])
    audit = ["audit", "--url", server.url, clients.folder / lock]
    clean = run_program(program, *audit)
    assert clean.returncode == 0, clean.stderr
    assert clean.stdout == "4 locked: 4 stable, 0 flagged, 0 not hosted here\n"

    advisory = {"level": "unstable", "project": "shaky", "text": {"zh": "不稳定"}}
    server.api("POST", "advisories", advisory)
    server.api("PATCH", f"builds/{pulled.sha256}", {"yanked": "built from the wrong branch"})
    server.api("DELETE", f"builds/{removed.sha256}")
    result = run_program(program, *audit)
    assert result.returncode == 1
    heads = [line for line in result.stdout.splitlines() if ", sha256:" in line]
    assert {line.split(":")[0]: line[-64:] for line in heads} == {
        "unstable": shaky.sha256,
        "yanked": pulled.sha256,
        "deleted": removed.sha256,
    }
    for text in ("不稳定", "the wrong branch", shaky.filename, removed.filename):
        assert text in result.stdout
    assert good.sha256 not in result.stdout


def test_other_peoples_files_pass_in_a_lock_that_powershell_saved(server, program, tmp_path):
    hosted, foreign = server.publish(make_wheel()), make_wheel("foreign")
    lock = requirements(tmp_path, hosted, foreign, encoding="utf-16")
    result = run_program(program, "audit", "--url", server.url, lock)
    assert result.returncode == 1 and "Out-File -Encoding utf8" in result.stderr
    lock = requirements(tmp_path, hosted, foreign, encoding="utf-8-sig")
    result = run_program(program, "audit", "--url", server.url, lock)
    assert result.returncode == 0 and "1 stable, 0 flagged, 1 not hosted here" in result.stdout


def test_a_lock_without_hashes_is_no_pass(server, program, tmp_path):
    (tmp_path / "plain.txt").write_text("demo==1.0\n")
    result = run_program(program, "audit", "--url", server.url, tmp_path / "plain.txt")
    assert result.returncode == 1 and "--generate-hashes" in result.stderr


def test_a_wrong_url_is_no_pass(server, program, tmp_path):
    lock = requirements(tmp_path, make_wheel())
    result = run_program(program, "audit", "--url", f"{server.url}/cu90/simple/", lock)
    assert result.returncode == 1 and "--url" in result.stderr


def test_a_private_server_needs_a_token(start_server, program, tmp_path):
    server = start_server("--private")
    audit = ["audit", "--url", server.url, requirements(tmp_path, server.publish(make_wheel()))]
    refused = run_program(program, *audit)
    assert refused.returncode == 1 and "401" in refused.stderr
    allowed = run_program(program, *audit, env={"WHEELYARD_TOKEN": server.token("read")})
    assert allowed.returncode == 0 and "1 stable" in allowed.stdout
