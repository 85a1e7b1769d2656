"""Reads an upstream's wheel by ranges, with the program that read_part.c makes."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tests.support.server import run_program
from tests.support.upstream import Answer, Host


class PartReader:
    def __init__(self, program: Path, data: Path, host: Host, *flags: str) -> None:
        self.program, self.data, self.host = program, data, host
        add = ["upstream", "add", "near", f"{host.url}/simple", *flags, "--data", str(data)]
        result = run_program(program, *add)
        assert result.returncode == 0, result.stderr

    def run(
        self, filename: str, size: int, views: Sequence[str] = (), whole: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        """The host has the file at /FILENAME. A size of 0 is unknown."""
        url = f"{self.host.url}/{filename}"
        command = [self.program.with_name("read_part"), self.data, "near", url, filename, str(size)]
        return subprocess.run(
            [*map(str, command), *([str(whole)] if whole else [])],
            input="\n".join(views),
            capture_output=True,
            text=True,
            check=False,
        )

    def read(self, path: Path, views: Sequence[str] = ()) -> list[Any]:
        """What its directory gives, then its symbols, then all of it."""
        self.host.answers[f"/{path.name}"] = Answer(path)
        result = self.run(path.name, path.stat().st_size, views, path)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]


def contradictions(part: Any, whole: Any) -> list[str]:
    """The views under which the part hides what the whole does not, or settles what it hides."""
    return [
        view
        for view, verdict in part["verdicts"].items()
        if (verdict == "no") != (whole["verdicts"][view] == "no")
        and (verdict == "no" or "unread" not in part["facts"])
    ]
