"""`wheelyard install` and `pin`, for a user who has an index on loopback and no server."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tests.support.clients import Clients
from tests.support.installer import SOME_TOOLKIT

PASCAL, HOPPER = "NVIDIA GeForce GTX 1080, 6.1, 550.127.05", "NVIDIA H100, 9.0, 580.65.06"
# What it gets of stacks.fill_index.
FOR_PASCAL = {"torch": "2.7.1", "torchvision": "0.22.1", "plain": "1.0"}
LIST = (
    "import importlib.metadata as m, json;"
    "print(json.dumps({d.name: d.version for d in m.distributions() if d.name not in"
    " ('pip', 'setuptools')}))"
)


class User(Clients):
    """Their machine has a GTX 1080, and an empty .venv in their folder."""

    def __init__(self, program: Path, folder: Path, index: str) -> None:
        super().__init__(folder, index)
        self.commands, self.cache = folder / "commands", folder / "home/.cache/wheelyard"
        self.commands.mkdir()
        (folder / "tmp").mkdir()
        (self.commands / "wheelyard").symlink_to(program)
        self.env |= {
            "PATH": f"{self.commands}:{self.env['PATH']}",
            "CUDA_HOME": str(folder / "cuda"),
            "TMPDIR": str(folder / "tmp"),
            "WHEELYARD_SYSTEM_ROOT": str(folder / "root"),
        }
        del self.env["UV_PYTHON"]
        for command, script in SOME_TOOLKIT.items():
            self.stand_in(command, script)
        self.report_gpus(PASCAL)
        self.make_environment(".venv")

    def stand_in(self, command: str, script: str) -> Path:
        path = self.commands / command
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def report_gpus(self, *rows: str, memory: tuple[int, ...] = ()) -> Path:
        details = [f"GPU-{n}{n}{n}, {size} MiB" for n, size in enumerate(memory)]
        listed = "\n".join(["name, compute_cap, driver_version", *rows])
        more = "\n".join(["uuid, memory.total [MiB]", *details])
        return self.stand_in(
            "nvidia-smi", f"case $* in *uuid*) echo '{more}';; *query*) echo '{listed}';; esac"
        )

    def install(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        return self.run("wheelyard", "install", "--yes", *arguments, env=env)

    def refusal(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        result = self.attempt("wheelyard", "install", "--yes", *arguments, env=env)
        assert result.returncode == 1 and '"install.py"' not in result.stdout, result.stdout
        return result.stdout

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            ["wheelyard", "install", "--yes", *arguments],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def has(self, environment: str = ".venv") -> dict[str, str]:
        return dict(json.loads(self.run(f"{environment}/bin/python", "-I", "-c", LIST)))

    def cached_files(self) -> list[Path]:
        kept = [*self.cache.glob("*/files/**/*"), *self.cache.glob("*/tmp/**/*")]
        return [path for path in kept if path.is_file() and path.stat().st_size]
