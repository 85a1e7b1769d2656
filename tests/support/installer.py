"""Runs a server's install.sh, as a user does, into an empty virtual environment."""

import io
import shlex
import subprocess
import tarfile
from collections.abc import Mapping
from pathlib import Path

from tests.support import wheels
from tests.support.clients import Clients
from tests.support.server import Server

BACKEND = """import shutil
def build_wheel(folder, *_, **__):
    import {1}
    shutil.copy("{0}", folder)
    return "{0}"
"""
# Stand-ins for a CUDA toolkit of unknown version, whether or not this machine has one.
SOME_TOOLKIT = {
    "nvcc": "exit 9",
    "ldconfig": "/sbin/ldconfig $*; echo 'libcudart.so (libc6) => /nowhere/libcudart.so'",
}


def sdist_of(wheel: wheels.Dist, imports: str = "os", is_static: bool = False) -> wheels.Dist:
    """Its build copies the wheel. The metadata of a static one is known without a build."""
    name, version = wheel.filename.split("-")[:2]
    members = {
        "PKG-INFO": wheels.metadata_bytes(name, version).replace(b"2.1", b"2.2", is_static),
        "pyproject.toml": b'[build-system]\nrequires=[]\nbuild-backend="make"\nbackend-path=["."]',
        "make.py": BACKEND.format(wheel.filename, imports).encode(),
        wheel.filename: wheel.data,
    }
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for path, data in members.items():
            entry = tarfile.TarInfo(f"{name}-{version}/{path}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return wheels.Dist(f"{name}-{version}.tar.gz", out.getvalue())


class Installer:
    """Stand-ins hide the machine's GPU and toolkit, until `env` is emptied."""

    # A conda environment to copy, in place of a virtual one of this Python.
    model: Path | None = None

    def __init__(self, server: Server, clients: Clients, shell: str = "dash") -> None:
        self.server, self.clients, self.shell = server, clients, shell
        self.commands = clients.folder / "commands"
        self.commands.mkdir()
        self.prefix = clients.folder / "my prefix"
        self.python = clients.folder / "env/bin/python"
        self.options = ["--verbose"]
        self.env = {
            "PATH": f"{self.commands}:{clients.env['PATH']}",
            "CUDA_HOME": str(clients.folder / "cuda"),
            "WHEELYARD_SYSTEM_ROOT": str(clients.folder / "root"),
        }
        self.stand_in("nvidia-smi", "exit 9")  # silent, like none
        for command, script in SOME_TOOLKIT.items():
            self.stand_in(command, script)

    def make_environment(self, with_pip: bool = False) -> None:
        self.options += ["--resolver=pip"] * (with_pip or bool(self.model))
        if self.model:
            self.clients.run("cp", "-a", "--reflink=auto", self.model, "env")
        else:
            self.clients.make_environment("env", with_pip)

    def stand_in(self, command: str, script: str) -> None:
        (self.commands / command).write_text(f"#!/bin/sh\n{script}\n")
        (self.commands / command).chmod(0o755)

    def report_gpu(self, row: str) -> None:
        self.stand_in("nvidia-smi", f"echo 'name, compute_cap, driver_version'; echo '{row}'")

    def command(self, *arguments: str) -> list[str]:
        places = ["--python", str(self.python), "--prefix", str(self.prefix)]
        options = shlex.join([*places, *self.options, *arguments])
        fetch = f'curl -fsS -u "__token__:${{WHEELYARD_TOKEN:-}}" {self.server.url}/install.sh'
        return ["sh", "-c", f"{fetch} | {self.shell} -s -- {options}"]

    def attempt(
        self, *arguments: str, env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        return self.clients.attempt(
            "setsid", "-w", *self.command(*arguments), env={**self.env, **(env or {})}
        )

    def run(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        result = self.attempt(*arguments, env=env)
        assert result.returncode == 0, result.stdout
        return result.stdout

    def evaluate(self, expression: str) -> str:
        """Imports `demo` with the bundles on the loader's path."""
        code = f"import demo; print(' '.join(map(str, ({expression},))))"
        env = {"LD_LIBRARY_PATH": str(self.prefix / "lib")}
        return self.clients.run(self.python, "-c", code, env=env).strip()
