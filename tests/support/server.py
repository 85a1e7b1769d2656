"""Runs the built program: as a server on loopback, and as a command."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import requests

from tests.support.wheels import Dist

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build/wheelyard"
# `make coverage` puts its own build in this place.
SANITIZED = ROOT / os.environ.get("TESTED_PROGRAM", "build/asan/wheelyard")
SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"
# An inspection child gets only the first. Its search for leaks is a third of its time, and the
# children of commands still make it.
SERVER_LEAKS_ONLY = {"ASAN_OPTIONS": "detect_leaks=0", "LSAN_OPTIONS": "detect_leaks=1"}


def run_program(
    program: Path, *arguments: str | Path, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        [program, *arguments], env=dict(env or {}), capture_output=True, text=True, timeout=300
    )
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    return result


def launcher(folder: Path, *command: str | Path) -> Path:
    """A program that runs the release build through that command."""
    path = folder / "launcher"
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, [*command, RELEASE]))} "$@"\n')
    path.chmod(0o755)
    return path


def traced(folder: Path, *options: str) -> Path:
    """Under strace, which writes `trace` in the folder."""
    return launcher(folder, "strace", "-D", "-qq", "-o", folder / "trace", *options)


class Server:
    certificate: str | None = None

    def __init__(
        self,
        program: Path,
        folder: Path,
        flags: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        admin: str | None = None,
    ) -> None:
        self.env = dict(env or {})
        self.program = program
        self.data = folder / "data"
        self.log = folder / "server.log"
        self.admin = admin or self.token("admin")
        self.start(flags)

    def start(self, flags: Sequence[str] = ()) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [self.program, "serve", "--data", self.data, "--listen", "127.0.0.1:0", *flags],
                env=SERVER_LEAKS_ONLY | self.env,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        for line in self.process.stdout or ():
            if line.startswith("Listening on "):
                self.url = line.split()[-1]
                return
        raise AssertionError(f"the server did not start: {self.log.read_text()}")

    def stop(self) -> None:
        """A leak or any other finding of a sanitizer fails here."""
        self.process.terminate()
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0, self.log.read_text()

    def restart(self, *flags: str) -> None:
        self.stop()
        self.start(flags)

    def command(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return run_program(self.program, *arguments, "--data", self.data, env=self.env)

    def token(self, scope: str, project: str | None = None) -> str:
        flags = ["--project", project] if project else []
        result = self.command("token", "create", "--scope", scope, *flags)
        assert result.returncode == 0, result.stderr
        return result.stdout.removesuffix("\n")

    def request(
        self, method: str, path: str, token: str | None = None, **options: Any
    ) -> requests.Response:
        with requests.Session() as session:
            session.trust_env = False
            session.verify = self.certificate or True
            auth = ("__token__", token) if token else None
            return session.request(
                method, self.url + path, auth=auth, allow_redirects=False, timeout=300, **options
            )

    def get(self, path: str, **options: Any) -> requests.Response:
        return self.request("GET", path, **options)

    def api(self, method: str, path: str, body: Any = None) -> Any:
        """A call as the admin, which must succeed."""
        response = self.request(method, "/api/v1/" + path, self.admin, json=body)
        assert response.ok, response.text
        return response.json()

    def post(
        self, dist: Dist, fields: Mapping[str, str] | None = None, token: str | None = None
    ) -> requests.Response:
        files = {"content": (dist.filename, dist.data)}
        return self.request("POST", "/legacy/", token or self.admin, data=fields, files=files)

    def publish(self, dist: Dist, **fields: str) -> Dist:
        """An upload that must succeed. `label_x` declares `label.x`."""
        response = self.post(dist, {k.replace("label_", "label."): v for k, v in fields.items()})
        assert response.status_code == 200, response.text
        return dist

    def files(self, project: str, view: str = "") -> list[dict[str, Any]]:
        response = self.get(f"{view}/simple/{project}/", headers={"Accept": SIMPLE_JSON})
        assert response.status_code == 200, response.text
        return list(response.json()["files"])

    def listed(self, project: str, view: str = "") -> list[str]:
        return [file["hashes"]["sha256"] for file in self.files(project, view)]

    def stored_files(self) -> list[str]:
        """Everything in the data folder but the database, temporary files included."""
        names = (name for _, _, files in os.walk(self.data) for name in files)
        return sorted(name for name in names if not name.startswith("catalog.sqlite"))

    def memory_mib(self, kind: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{kind}:")[1].split()[0]) / 1024

    def peak_memory_mib(self) -> float:
        return self.memory_mib("VmHWM")

    def metric(self, name: str) -> float:
        """One without labels."""
        text = self.get("/metrics", token=self.admin).text
        return float(text.split(f"\nwheelyard_{name} ")[1].split()[0])

    @property
    def port(self) -> int:
        return int(self.url.rpartition(":")[2])
