"""Runs `wheelyard inspect` on a generated file."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from tests.support.server import SANITIZED, run_program
from tests.support.wheels import Dist, make_wheel

LINUX, MACOS, WINDOWS = "linux_x86_64", "macosx_10_12_x86_64", "win_amd64"
# How much of a member the inspector reads at a time.
CHUNK = 256 * 1024


def run_inspect(
    dist: Dist, *flags: str, env: Mapping[str, str] | None = None
) -> CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        return run_program(SANITIZED, "inspect", *flags, dist.save(Path(folder)), env=env)


def inspect(dist: Dist) -> Any:
    result = run_inspect(dist, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def inspect_files(files: Mapping[str, bytes], platform: str = LINUX, **options: Any) -> Any:
    return inspect(make_wheel(tag=f"py3-none-{platform}", files=files, **options))


def refusal(dist: Dist) -> str:
    result = run_inspect(dist, "--json")
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr
